package bitio_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/bitio"
)

type vector struct {
	Name, Hex, Error string
	Fields           [][2]string
	Input, Value     map[string]json.RawMessage
	DecodeOnly       bool `json:"decode_only"`
}

// field reads and writes a value as text in a canonical form.
type field struct {
	read      func(*bitio.Reader) string
	write     func(*bitio.Writer, string)
	canonical func(string) string
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func floatField(size int, read func(*bitio.Reader) float64, write func(*bitio.Writer, float64)) field {
	text := func(v float64) string { return fmt.Sprintf("%x", math.Float64bits(v)) }
	return field{
		read:      func(r *bitio.Reader) string { return text(read(r)) },
		write:     func(w *bitio.Writer, s string) { write(w, must(strconv.ParseFloat(s, size))) },
		canonical: func(s string) string { return text(must(strconv.ParseFloat(s, size))) },
	}
}

func fieldOf(typ string) field {
	f := field{canonical: strings.TrimSpace}
	switch {
	case typ == "align":
		f.read = func(r *bitio.Reader) string { r.Align(); return "" }
		f.write = func(w *bitio.Writer, _ string) { w.Align() }
	case typ == "bool":
		f.read = func(r *bitio.Reader) string { return fmt.Sprint(r.Bool()) }
		f.write = func(w *bitio.Writer, s string) { w.Bool(s == "true") }
	case typ == "f32":
		return floatField(32, func(r *bitio.Reader) float64 { return float64(r.Float32()) },
			func(w *bitio.Writer, v float64) { w.Float32(float32(v)) })
	case typ == "f64":
		return floatField(64, (*bitio.Reader).Float64, (*bitio.Writer).Float64)
	case strings.HasPrefix(typ, "float"):
		var lo, hi, resolution float32
		must(fmt.Sscanf(typ, "float(%g, %g, %g)", &lo, &hi, &resolution))
		q := bitio.NewQuantizer(lo, hi, resolution)
		return floatField(32, func(r *bitio.Reader) float64 { return float64(q.Value(uint32(r.Ranged(0, int64(q.Steps))))) },
			func(w *bitio.Writer, v float64) { w.Bits(uint64(q.Code(float32(v))), q.Width()) })
	case strings.HasPrefix(typ, "int"):
		var lo, hi int64
		must(fmt.Sscanf(typ, "int(%d, %d)", &lo, &hi))
		f.read = func(r *bitio.Reader) string { return fmt.Sprint(r.Ranged(lo, hi)) }
		f.write = func(w *bitio.Writer, s string) { w.Ranged(must(strconv.ParseInt(s, 10, 64)), lo, hi) }
	default:
		width := must(strconv.Atoi(typ[1:]))
		f.read = func(r *bitio.Reader) string { return fmt.Sprint(r.Bits(width)) }
		f.write = func(w *bitio.Writer, s string) { w.Bits(must(strconv.ParseUint(s, 10, 64)), width) }
	}
	return f
}

func TestSerializeLibraryVectors(t *testing.T) {
	kinds := map[string]bitio.Kind{
		"truncated input":                  bitio.Truncated,
		"integer above max":                bitio.Range,
		"quantised value above step count": bitio.Range,
		"non-zero alignment padding":       bitio.Constant,
	}
	count := 0
	for line := range bytes.Lines(must(os.ReadFile("testdata/serialize.jsonl"))) {
		var v vector
		require.NoError(t, json.Unmarshal(line, &v))
		count++
		t.Run(v.Name, func(t *testing.T) {
			packet := must(hex.DecodeString(v.Hex))
			readAll := func(packet []byte) (*bitio.Reader, []string) {
				r := bitio.NewReader(packet)
				var values []string
				for _, f := range v.Fields {
					values = append(values, fieldOf(f[1]).read(r))
				}
				return r, values
			}
			r, values := readAll(packet)
			if v.Error != "" {
				require.Error(t, r.Err())
				require.Equal(t, kinds[v.Error], r.Failure().Kind)
				return
			}
			require.NoError(t, r.Err())
			if v.Input == nil {
				v.Input = v.Value
			}
			var w bitio.Writer
			for i, f := range v.Fields {
				require.Equal(t, fieldOf(f[1]).canonical(string(v.Value[f[0]])), values[i], f[0])
				fieldOf(f[1]).write(&w, string(v.Input[f[0]]))
			}
			if v.DecodeOnly {
				return
			}
			require.NoError(t, w.Err())
			require.Equal(t, v.Hex, hex.EncodeToString(w.Bytes()))
			for cut := range packet {
				r, _ := readAll(packet[:cut:cut])
				require.Error(t, r.Err())
				require.Equal(t, bitio.Truncated, r.Failure().Kind, "cut to %d bytes", cut)
			}
		})
	}
	require.Equal(t, 206, count)
}
