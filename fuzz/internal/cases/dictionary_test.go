package cases

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func withWords(words ...string) func(*Config) {
	return func(c *Config) { c.Dictionary = texts(words...) }
}

func TestTheSweepPutsWordsIntoFields(t *testing.T) {
	for source, want := range map[string][]string{
		"struct M { s string(u8) }":                    {"\x04KICK", "\x05KICKa", "\x05aKICK", "\x06aKICKa"},
		"struct M { s cstring }":                       {"KICK\x00", "aKICKa\x00"},
		"struct M { s string(u8, utf16) }":             {"\x04K\x00I\x00C\x00K\x00"},
		"struct M { s bytes(6) }":                      {"KICK\x00\x00", "KICKaa", "aaKICK", "aKICKa"},
		"struct M { s padded(6) }":                     {"KICK\x00\x00", "KICKa\x00"},
		"struct M { n u8; s bytes(n) }":                {"\x04KICK", "\x06aKICKa"},
		"struct M { _n u8 = len(s); s bytes(_n) }":     {"\x04KICK", "\x06aKICKa"},
		"struct M { n u32 }":                           {"KICK", "KCIK"},
		"struct M { n f32 }":                           {"KICK", "KCIK"},
		"struct M { n i16 }":                           {"\xfe\xca", "\xca\xfe"},
		"struct M { n varint }":                        {"\xfe\x95\x03"},
		"enum E u16 { a }\nstruct M { e E }":           {"\xfe\xca"},
		"struct M { n u32; c u8 = u8(bytesum(n..n)) }": {"KICK\x22"},
	} {
		var got []string
		for c := range spaceOf(t, source, withWords("KICK", "\xca\xfe")).sweep(map[uint64]bool{}, (*sweeper).words) {
			got = append(got, string(c.Payload))
		}
		require.Subset(t, got, want, source)
	}
}

func TestRandomValuesHaveWordsAndStayValid(t *testing.T) {
	space := spaceOf(t, "struct M { n u32; s string(int(0, 7)); align; fixed bytes(5) }",
		withWords("KICK", "longer than s may be", "\xff"))
	judge, left, seen := space.NewJudge(), 500, map[string]bool{}
	for v, payload := range space.Values(1) {
		verdict, why := judge.Judge(payload)
		require.Equal(t, Valid, verdict, "%x: %v", payload, why)
		seen["number"] = seen["number"] || bytes.HasPrefix(payload, []byte("KICK"))
		seen[string(v.Root().Child("s").Bytes())] = true
		seen[string(v.Root().Child("fixed").Bytes())] = true
		left--
		if left == 0 {
			break
		}
	}
	for _, want := range []string{"number", "KICK", "aKICKa", "KICK\x00"} {
		require.True(t, seen[want], want)
	}
}

func TestALargeDictionaryKeepsNoFieldWaiting(t *testing.T) {
	var words []string
	for i := range 10_000 {
		words = append(words, fmt.Sprint("word", i))
	}
	space := spaceOf(t, "struct M { a cstring; b cstring; c cstring }", withWords(words...))
	require.Contains(t, firstCases(space, 1, 1000), hex.EncodeToString([]byte("aa\x00aa\x00word0\x00")))
}
