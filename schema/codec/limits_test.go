package codec_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema/codec"
)

func deflated(data []byte) []byte {
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, zlib.BestCompression)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func TestBombsAreRefused(t *testing.T) {
	const values = "the message has more values than the limit of 1048576"
	for _, c := range []struct{ schema, hex, want string }{
		{"a [u32]u8", "ffffff7f", "truncated: a: bit 32: need 17179869176 bits, have 0"},
		{"a [u32]u8", "ffffffff", "truncated: a: bit 32: need 34359738360 bits, have 0"},
		{"a bytes(u64)", "ffffffffffffffff", "truncated: a: bit 64: need 18446744073709551615 times 8 bits, have 0"},
		{"a [u32]int(0, 0)", "ffffff7f", "limit: a: bit 32: " + values},
		{"a [u32][u32]u8", "ffff0000 ffffffff", "truncated: a[0]: bit 64: need 34359738360 bits, have 0"},
		{"a [u16][65535]int(0, 0)", "ffff", "limit: a[15][65533]: bit 16: " + values},
		{"n u8; a [...]uint(n)", "0000", "limit: a[0]: bit 8: the item takes no bits, so the list would never end"},
		{
			"struct M { m optional<M> }", strings.Repeat("ff", 17),
			"limit: " + strings.Repeat("m.", 127) + "m: bit 128: nesting is deeper than the limit of 128",
		},
		{"struct E { " + strings.Repeat("check $index >= 0;", 50) + " }\nstruct M { a [u32]E }", "00000f00", "step limit"},
		{
			"a zlib<zlib<bytes(...)>(...)>(...)", hex.EncodeToString(deflated(deflated(make([]byte, 4<<20)))),
			"decompression limit",
		},
	} {
		err := newRig(t, c.schema).decodeOnly(c.hex)
		require.Contains(t, failure(err), c.want, c.schema)
	}
}

func TestSizeLimit(t *testing.T) {
	r := newRig(t, "a bytes(...)")
	r.decoder, r.encoder = r.schema.Codec.NewDecoder(codec.Limits{Size: 2}), r.schema.Codec.NewEncoder(codec.Limits{Size: 2})
	r.both("0102", `{"a":"0102"}`)
	_, err := r.decode("010203")
	require.Equal(t, "limit: bit 0: the message is larger than the size limit of 2 bytes", failure(err))
	_, err = r.encode(`{"a":"010203"}`)
	require.Equal(t, "limit: a: bit 0: the message is larger than the size limit of 2 bytes", failure(err))
}

func TestJSONDepthLimit(t *testing.T) {
	_, err := newRig(t, "struct M { m [u8]M }").encode(strings.Repeat(`{"m":[`, 100000))
	require.Contains(t, failure(err), "the JSON is nested deeper than the limit of 512")
}

func TestEveryWidthAtEveryOffset(t *testing.T) {
	for width := 1; width <= 64; width++ {
		for offset := range 8 {
			r := newRig(t, fmt.Sprintf("_ uint(%d); v u%d; marker u8", offset, width))
			for _, pattern := range []uint64{math.MaxUint64, 0x5555555555555555} {
				v, want := pattern>>(64-width), make([]byte, (offset+width+15)/8)
				for bit := range width + 8 {
					set := byte(v >> bit & 1)
					if bit >= width {
						set = 0xa7 >> (bit - width) & 1
					}
					want[(offset+bit)/8] |= set << ((offset + bit) % 8)
				}
				r.both(hex.EncodeToString(want), fmt.Sprintf(`{"v":%d,"marker":167}`, v))
			}
		}
	}
}

func TestEveryCodeOfAQuantizerComesBack(t *testing.T) {
	r := newRig(t, "a float(-3, 5, 8.0 / 1023)")
	for code := range uint16(1024) {
		payload := hex.EncodeToString(binary.LittleEndian.AppendUint16(nil, code))
		json, err := r.decode(payload)
		require.Nil(t, err)
		require.InDelta(t, -3+8*float64(code)/1023, r.value.Root().Child("a").Float(), 1e-5)
		r.both(payload, json)
	}
}

func TestZeroThatNoCodeHolds(t *testing.T) {
	r := newRig(t, "a float(-1, 1, 2.0 / 1023)")
	payload, err := r.encode(`{"a":0}`)
	require.Nil(t, err)
	r.both(payload, `{"a":0.0009775162}`)
}

func TestCharactersAreNotBytes(t *testing.T) {
	r := newRig(t, "s string(int(0, 16), utf16); align; n u8")
	text := strings.Repeat("日", 16)
	payload, err := r.encode(`{"s":"` + text + `","n":7}`)
	require.Nil(t, err)
	require.Len(t, payload, 2*34)
	r.both(payload, `{"s":"`+text+`","n":7}`)
	_, err = r.encode(`{"s":"` + text[3:] + `😀","n":7}`)
	require.Equal(t, "value: s: bit 0: has 17 code units, which is outside its length's int(0, 16)", failure(err))
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	for _, v := range vectors {
		if strings.Contains(v.schema, "entity") {
			continue // keys that tell repeated tags apart are strings
		}
		r := newRig(t, v.schema)
		payload, json, parser := fixture.Unhex(t, v.hex), []byte(v.json), r.schema.Codec.NewParser(codec.Limits{})
		var text []byte
		assert.Zero(t, testing.AllocsPerRun(5, func() {
			_ = r.decoder.Decode(&r.value, r.root, payload, nil)
			text = r.value.Root().AppendJSON(text[:0])
			_, _ = r.encoder.Encode(r.root, r.value.Root(), nil)
			if v.name != "odd floats" {
				_ = parser.Parse(&r.value, r.root, json)
			}
		}), v.name)
	}
}

// FuzzDecodeThenEncode requires that what decodes also encodes, from its JSON, to bytes that give the same value.
func FuzzDecodeThenEncode(f *testing.F) {
	var rigs []*rig
	for i, v := range vectors {
		rigs = append(rigs, newRig(f, v.schema))
		f.Add(uint8(i), fixture.Unhex(f, v.hex))
	}
	f.Fuzz(func(t *testing.T, which uint8, payload []byte) {
		v, r := vectors[int(which)%len(rigs)], rigs[int(which)%len(rigs)]
		r.t = t
		json, err := r.decode(hex.EncodeToString(payload))
		if err != nil {
			return
		}
		again, err := r.encode(json)
		require.Nil(t, err, v.name)
		got, err := r.decode(again)
		require.Nil(t, err, v.name)
		// An overlong varint changes the sizes that count it, and a quaternion may be normalized.
		if len(again) == 2*len(payload) && !strings.Contains(v.schema, "quat") {
			require.Equal(t, json, got, v.name)
		}
	})
}

func TestLookingForATerminatorCountsAsWork(t *testing.T) {
	err := newRig(t, `a [until cstring = "x"]u8`).decodeOnly(strings.Repeat("61", 20000) + "00")
	require.Contains(t, failure(err), "step limit")
}

func TestMemoryGrowsWithTheInput(t *testing.T) {
	allocated := func(f func()) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f()
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	regions := newRig(t, "a [...]lz4<bytes(...)>(u8)")
	require.Less(t, allocated(func() {
		err := regions.decodeOnly(strings.Repeat("021061", 10000))
		require.Nil(t, err)
	}), uint64(16<<20))

	shared := newRig(t, "struct M { k u8; if k > 0 { v optional<M> } else { v bytes(u32) } }")
	json := strings.Repeat(`{"k":1,"v":`, 100) + `{"k":0,"v":"` + strings.Repeat("ab", 100000) + `"}` + strings.Repeat("}", 100)
	var payload string
	require.Less(t, allocated(func() { payload, _ = shared.encode(json) }), uint64(8<<20))
	shared.both(payload, json)
}

// The encoder forgets the values of a large region once it is written, unless something reads them.
func TestLargeRegionsAreWrittenLikeSmallOnes(t *testing.T) {
	const depth = 60
	payload, json := "00", `{"a":0}`
	for range depth {
		length := binary.AppendUvarint(nil, uint64(len(payload)/2))
		payload = "0102030405" + hex.EncodeToString(length) + payload
		json = `{"a":1,"b":2,"c":3,"d":4,"e":5,"inner":` + json + `}`
	}
	const nested = "struct N { a u8; if a != 0 { b u8; c u8; d u8; e u8; inner sized<N>(varint) } }\n"
	newRig(t, nested+"struct M { n N }").both(payload, `{"n":`+json+`}`)
	newRig(t, nested+"struct M { n N; last u8 = n.inner.inner.e }").both(payload+"05", `{"n":`+json+`,"last":5}`)
}
