package schema_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/pktool/pktool/captures/samples"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

func TestSizes(t *testing.T) {
	for body, want := range map[string][2]int64{
		"a u3; b int(0, 100); c quat(9)":             {39, 39},
		"a [u8]u4":                                   {8, 8 + 255*4},
		"a [int(2, 3)]optional<u8>":                  {3, 28},
		"f bool; if f { a u8 } else { b u16 }":       {9, 17},
		"n u4; a bytes(n + 1)":                       {12, 4 + 16*8},
		"a varint; align":                            {8, 87},
		"a sized<u12>(u8)":                           {24, 24},
		"a optional<M>":                              {1, types.Unbounded},
		"a [u64][u64]u64":                            {64, types.Unbounded},
		"a [1 << 62][1 << 62]u64":                    {types.Unbounded - 1, types.Unbounded},
		"a u8; if more { b string(3, utf16) }":       {8, 56},
		"a u8 @local; let b = 1; if false { c u64 }": {0, 0},
	} {
		s, err := schema.Parse("g.pks", "struct M { "+body+" }", schema.Options{})
		require.NoError(t, err)
		require.Equal(t, want, [2]int64{s.Named["M"].MinBits, s.Named["M"].MaxBits}, body)
	}
}

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	dir = t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	return dir
}

func TestImportsAndOverrides(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"game.pks": "import \"net/common.pks\"\nconst common.Width = 16\nprotocol { port 7; root M }\n" +
			"struct M { h common.Header; x u8 }",
		"net/common.pks": "bits msb\nprotocol { port 9 }\nconst Width = 8\nstruct Header { id uint(Width) }",
		"loop.pks":       `import "loop.pks"`,
	})
	decode := func(options schema.Options, payload ...byte) string {
		s, err := schema.Load(filepath.Join(dir, "game.pks"), options)
		require.NoError(t, err)
		require.EqualValues(t, 7, s.Protocol.Port)
		require.Len(t, s.Files, 2)
		var v codec.Value
		require.Nil(t, s.Codec.NewDecoder(codec.Limits{}).Decode(&v, s.Protocol.Server, payload, nil))
		return v.Root().String()
	}
	require.Equal(t, `{"h":{"id":258},"x":3}`, decode(schema.Options{}, 1, 2, 3))
	require.Equal(t, `{"h":{"id":1},"x":2}`, decode(schema.Options{Defines: map[string]string{"common.Width": "2 * 4"}}, 1, 2))
	require.Equal(t, `[{"id":1}]`, decode(schema.Options{Root: "[...]common.Header"}, 0, 1))

	_, err := schema.Load(filepath.Join(dir, "game.pks"), schema.Options{Defines: map[string]string{"common.Widht": "1"}})
	require.ErrorContains(t, err, "unknown constant common.Widht (did you mean common.Width?)")
	_, err = schema.Load(filepath.Join(dir, "loop.pks"), schema.Options{})
	require.ErrorContains(t, err, "this import makes a cycle")
	_, err = schema.Load("unitty", schema.Options{})
	require.EqualError(t, err, "there is no schema file or library unitty (did you mean unity?)")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	crlf := strings.ReplaceAll(samples.DemoSchema, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for name, text := range map[string]string{
		"crlf": crlf, "bom": "\uFEFF" + crlf, "utf-16le": little, "utf-16be": big,
		"blank lines":     strings.ReplaceAll(samples.DemoSchema, "\n", "\n \n"),
		"no last newline": strings.TrimSpace(samples.DemoSchema),
		"latin-1 comment": "// caf\xe9\n" + samples.DemoSchema,
	} {
		s, err := schema.Load(filepath.Join(writeFiles(t, map[string]string{"g.pks": text}), "g.pks"), schema.Options{})
		require.NoError(t, err, name)
		require.EqualValues(t, 50, s.Protocol.Client.MinBits, name)
	}
}

// FuzzSchema requires that no text crashes the checker, and that whatever loads can decode, generate and encode.
func FuzzSchema(f *testing.F) {
	f.Add(samples.DemoSchema, []byte{0})
	f.Add("struct I { id u4 @key; v optional<i5> }\ntable T [u2][u2]I\n"+
		"struct M { k u2; d delta<[u2]I> from T[k ?? 0]; store T[k] = d }", []byte{0xff, 1})
	f.Add("union U(t) { a u8; b }\nstruct N = s { _n u8 = len(s); s string(_n, utf16) }\n"+
		"struct M { t u8 = tag(u); n varint = size(u..); u U(t); s N; pad(4) }", []byte{1, 1, 0, 0})
	f.Add("component A @bytespan(1) { x u8 }\ncomponent B variant\n"+
		"struct L<T>(n) { l [n]T; if n > 0 { m L<T>(n - 1) } }\nstruct M { e entity(ids); l L<bool>(2) }", []byte{1, 0, 0, 0, 0})
	f.Add("bits msb\nconst C = 3\nenum E u2 @open { a, b }\nstruct M { e E; switch e { case a: z zlib<M>(u8)\n"+
		" default: l [until u8 = C]quat(4) }; let x = $index ?? C; check x < 9 }", []byte{0x40, 0xc0})
	f.Fuzz(func(t *testing.T, source string, payload []byte) {
		if strings.Contains(source, "import") {
			t.Skip("reads files")
		}
		s, err := schema.Parse("fuzz.pks", source, schema.Options{})
		if err != nil {
			require.Contains(t, err.Error(), "fuzz.pks:")
			return
		}
		limits := codec.Limits{Values: 1 << 10, Size: 1 << 12}
		decoder, encoder, generator := s.Codec.NewDecoder(limits), s.Codec.NewEncoder(limits), s.Codec.NewGenerator(limits)
		for _, declared := range s.Declared {
			var v codec.Value
			if decoder.Decode(&v, declared.Type, payload, nil) == nil {
				require.LessOrEqual(t, declared.Type.MinBits, int64(8*len(payload)))
				_, _ = encoder.Encode(declared.Type, v.Root(), nil)
			}
			if generator.Generate(&v, declared.Type, nil, nil) != nil {
				continue
			}
			if _, err := encoder.Encode(declared.Type, v.Root(), nil); err == nil {
				require.GreaterOrEqual(t, int64(encoder.Bits()), declared.Type.MinBits)
				require.LessOrEqual(t, int64(encoder.Bits()), declared.Type.MaxBits)
			}
		}
	})
}
