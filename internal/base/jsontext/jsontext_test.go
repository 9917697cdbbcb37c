package jsontext

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func scan(text []byte) ([]byte, error) {
	var s Scanner
	s.Reset(text)
	value := s.Value()
	s.End()
	return value, s.Err()
}

func TestErrorsNameTheColumnAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		``:                       "1: expected a value, found the end of the text",
		`{"é":1 "b"}`:            `8: expected ',' or '}', found '"'`,
		`[1,]`:                   "4: expected a value, found ']'",
		`{a:1}`:                  "2: expected a string, found 'a'",
		`{"a" 1}`:                "6: expected ':', found '1'",
		`012`:                    "1: a number cannot have a leading zero",
		`1.e3`:                   "3: expected a digit, found 'e'",
		`1 2`:                    "3: expected the end of the text, found '2'",
		"1\x00":                  `2: expected the end of the text, found '\x00'`,
		`"a\ud800b"`:             "3: a string holds half of a surrogate pair",
		`"\x"`:                   "2: invalid escape in a string",
		"\"\xff\"":               "2: a string is not valid UTF-8",
		"\"\t\"":                 "2: a control character in a string must be escaped",
		`"abc`:                   "5: a string has no closing quote",
		strings.Repeat("[", 513): "513: nested deeper than the limit of 512 levels",
	} {
		_, err := scan([]byte(text))
		require.EqualError(t, err, "invalid JSON at column "+want, text)
	}
}

func TestAppendStringIsSafeOnATerminal(t *testing.T) {
	got := AppendString(nil, []byte("a/\"\\\n\x1b[2J\x7f\u009b\u202eé😀\xff"))
	require.Equal(t, `"a/\"\\\n\u001b[2J\u007f\u009b\u202eé😀\ufffd"`, string(got))
	got = AppendCompact(nil, []byte("{ \"a \\\" \u202e\" :\t[1, 2] }\r\n"))
	require.Equal(t, `{"a \" \u202e":[1,2]}`, string(got))
}

func TestScanningDoesNotAllocate(t *testing.T) {
	text := []byte(`{"a":[1,-2.5e3,true,null],"b":"x\n\ud83d\ude00"}`)
	var s Scanner
	require.Zero(t, testing.AllocsPerRun(10, func() {
		s.Reset(text)
		s.Value()
	}))
	require.True(t, s.End())
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{"a": [1, -0.5E+3, true, false, null, {}], "b": []}`, `"\u00e9\ud83d\ude00\/\b é"`, `-`, `nul`,
		`{"a long key }":["\\",{"\"]":"ۼ|ݢ{"}],"another long key":12345678}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var back string
		require.NoError(t, json.Unmarshal(AppendString(nil, text), &back))
		require.Equal(t, string(bytes.Runes(text)), back)

		value, err := scan(text)
		if err != nil {
			require.LessOrEqual(t, bracketed(text), len(text))
			stricter := !utf8.Valid(text) || strings.Contains(err.Error(), "surrogate") || strings.Contains(err.Error(), "limit")
			require.True(t, stricter || !json.Valid(text), err)
			return
		}
		var skimmer Scanner
		skimmer.Reset(append(bytes.Clone(text), `,"next":{"key":[]}}`...))
		require.Equal(t, value, skimmer.Skim())

		var want bytes.Buffer
		require.NoError(t, json.Compact(&want, text))
		if !bytes.ContainsFunc(want.Bytes(), Unsafe) {
			require.Equal(t, want.String(), string(AppendCompact(nil, text)))
		}
		if value[0] == '"' {
			var s Scanner
			s.Reset(text)
			require.NoError(t, json.Unmarshal(text, &back))
			require.Equal(t, back, string(s.String()))
		}
	})
}
