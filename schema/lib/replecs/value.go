package replecs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

const (
	blobPart = iota
	fixedBlobPart
	indexPart
	countPart
)

var valueParts = []codec.Part{
	blobPart:      {Name: "blob", Type: "reversed<T>(Vlq)"},
	fixedBlobPart: {Name: "blob", Type: "reversed<T>(max(bytespan, 0))"},
	indexPart:     {Name: "index", Type: "Vlq"},
	countPart:     {Name: "count", Type: "Vlq"},
}

var null = []byte("null")

// rawRun stands in JSON for a run of variants that its values alone would not give back: the
// side table was not logged, or the server numbered it wrongly, as it does in a split packet.
type rawRun struct {
	Index uint32            `json:"$variant"`
	Count uint32            `json:"count"`
	Read  json.RawMessage   `json:"read"` // what the client gets; nil when that is unknown
	Sent  []json.RawMessage `json:"sent"` // the values that the run's turn in the array holds
}

const rawRunStart = `{"$variant":`

// blobOf returns the type that reads a value's blob, and whether there is a blob. If not, the value is one variant.
func blobOf(native *types.Type, bytespan codec.Node) (t *types.Type, exists bool) {
	value := native.TypeArgs[0]
	switch {
	case !bytespan.Int().Negative():
		return native.Parts[fixedBlobPart].Type, true
	case value.Kind == types.Variant || isTag(value):
		return value, false
	}
	return native.Parts[blobPart].Type, true
}

func isTag(t *types.Type) bool { return t.Kind == types.Struct && len(t.Body) == 0 }

func decodeValue(r *codec.NativeReader) {
	t, hasBlob := blobOf(r.Type(), r.Arg(0))
	fields := r.Detach(func() { r.Decode(t) })
	if hasBlob && !t.Has(types.HasVariants) {
		return
	}
	index := r.Part(indexPart).Len()
	count := min(index, 1)
	if hasBlob && index > 0 {
		count = r.Part(countPart).Len()
	}
	g := codec.Scratch[group](r)
	switch {
	case r.Failed():
	case len(fields) > 0:
		g.place(r, fields, hasBlob, index, count)
	case count > 0:
		r.Reject(bitio.Check, fmt.Sprintf("the value has %d variants, but %s takes none", count, r.Type().TypeArgs[0].Name))
	}
}

// place gives a value's variant fields the run that the packet names.
func (g *group) place(r *codec.NativeReader, fields []codec.Variant, hasBlob bool, index, count int) {
	turn := g.values[max(g.left-count, 0):g.left]
	g.left -= len(turn)
	var run [][]byte // as the client reads it: past the array's end is nil
	if index > 0 && index <= len(g.values) {
		run = g.values[index-1 : min(index-1+count, len(g.values))]
	}
	r.Spend(len(run))
	for at := range fields {
		fields[at].JSON = g.share(fields, at, run, index)
	}
	inTurn := index == 0 || g.known && index == g.left+1 && len(turn) == count
	again, listed := g.gather(fields, hasBlob)
	if !inTurn || listed != (index > 0) || !slices.EqualFunc(again, run, bytes.Equal) || isRaw(fields[0].JSON) {
		text := fmt.Appendf(nil, `%s%d,"count":%d`, rawRunStart, index, count)
		if g.known || index == 0 {
			text = appendArray(fmt.Appendf(text, `,"read":%s,"sent":`, fields[0].JSON), turn)
		}
		fields[0].JSON = append(text, '}')
		g.raw = true
	}
	for _, field := range fields {
		r.SetVariant(field, field.JSON)
	}
}

// share returns one field's part of a run. A variant takes the next value, and variants takes all that are left.
func (g *group) share(fields []codec.Variant, at int, run [][]byte, index int) []byte {
	first := slices.IndexFunc(fields[:at+1], func(v codec.Variant) bool { return v.Run })
	switch {
	case first == at && index > 0:
		g.text = appendArray(g.text[:0], run[min(at, len(run)):])
		return g.text
	case first < 0 && at < len(run):
		return run[at]
	}
	return null
}

// gather returns the run that some fields' values make, and whether there is a run at all.
func (g *group) gather(fields []codec.Variant, hasBlob bool) (run [][]byte, listed bool) {
	run, length := g.run[:0], 0
	for _, field := range fields {
		empty, before := bytes.Equal(field.JSON, null), len(run)
		if !field.Run {
			run = append(run, field.JSON)
		} else if !empty {
			run, _ = appendItems(run, field.JSON)
		}
		if !empty && len(run) > before {
			length = len(run) // a Luau list does not end in nil
		}
		listed = listed || !empty || hasBlob && !field.Run
	}
	g.run = run
	return run[:length], listed
}

func isRaw(value []byte) bool { return bytes.HasPrefix(value, []byte(rawRunStart)) }

func encodeValue(w *codec.NativeWriter, value codec.Node) {
	t, hasBlob := blobOf(w.Type(), w.Arg(0))
	fields := w.Detach(func() { w.Encode(t, value) })
	if hasBlob && !t.Has(types.HasVariants) {
		return
	}
	index, count := codec.Scratch[group](w).number(w, fields, hasBlob)
	w.Part(indexPart, w.Int(types.Signed(int64(index))))
	if hasBlob && index > 0 {
		w.Part(countPart, w.Int(types.Signed(int64(count))))
	}
}

// number adds the fields' values to the group, and returns their place.
func (g *group) number(w *codec.NativeWriter, fields []codec.Variant, hasBlob bool) (index, count int) {
	if len(fields) > 0 && isRaw(fields[0].JSON) {
		var raw rawRun
		if err := json.Unmarshal(fields[0].JSON, &raw); err != nil {
			w.Reject(bitio.Value, `a raw variant is {"$variant":INDEX,"count":N}, with an array under "sent" if it has values`)
		}
		for _, value := range slices.Backward(raw.Sent) {
			g.values = append(g.values, value)
		}
		g.known = g.known && raw.Read != nil
		g.left = max(g.left-len(raw.Sent), 0)
		return int(raw.Index), int(raw.Count)
	}
	taken := false
	for _, field := range fields {
		empty := bytes.Equal(field.JSON, null)
		switch {
		case taken && !empty:
			w.Reject(bitio.Value, "a variant cannot follow `variants`, which takes the rest of the run")
		case field.Run && !empty && field.JSON[0] != '[':
			w.Reject(bitio.Value, fmt.Sprintf("variants takes an array or null, not %.40s", field.JSON))
		}
		taken = taken || field.Run
	}
	run, listed := g.gather(fields, hasBlob)
	if !listed {
		return 0, 0
	}
	for _, value := range slices.Backward(run) {
		g.values = append(g.values, value)
	}
	g.left = max(g.left-len(run), 0)
	return g.left + 1, len(run)
}
