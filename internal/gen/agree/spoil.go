package agree

import (
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

func (f filler) replaces() bool { return f.spoiled.Exists() }

// spoiling returns a filler that replaces a number which no expression reads by one that its type in memory holds
// and its schema type may not.
func (f filler) spoiling(random *rand.Rand, value *codec.Value) filler {
	var candidates []codec.Node
	var gather func(n codec.Node)
	gather = func(n codec.Node) {
		t, field := n.Type(), n.Field()
		switch {
		case field.Read || field.Value != nil || field.Type != nil && field.Type.Kind == types.Quat:
		case t.Kind == types.Union && n.First().Field() == t.Default: // in memory another tag may be another member
			gather(n.First().Child("value"))
		case t.Kind == types.Integer || t.Kind == types.Enum || t.Kind == types.Quantized || t.Kind == types.Scaled,
			t.Kind == types.Float && t.Width == 16:
			candidates = append(candidates, n)
		default:
			for item := range n.Items() {
				gather(item)
			}
		}
	}
	gather(value.Root())
	if candidates == nil {
		return f
	}
	f.spoiled = candidates[random.IntN(len(candidates))]
	t := f.spoiled.Type()
	if t.Class() == types.FloatClass {
		near := float64(float32(f.spoiled.Float() + random.NormFloat64()/4))
		f.with = []string{`"NaN"`, "1048576", "-1048576", strconv.FormatFloat(near, 'g', -1, 64)}[min(random.IntN(6), 3)]
		f.with = strings.NewReplacer("+Inf", "0", "-Inf", "0", `"NaN"`, `"NaN"`, "NaN", "0").Replace(f.with)
	} else if t.Min.Negative() {
		f.with = strconv.Itoa(random.IntN(256) - 128)
	} else {
		f.with = strconv.Itoa(random.IntN(256))
	}
	return f
}

// json returns a value's JSON, with the replacement in it.
func (f filler) json(n codec.Node) string {
	kind := n.Type().Kind
	if n == f.spoiled {
		return f.with
	} else if kind != types.List && kind != types.Struct && kind != types.Union {
		return string(n.AppendJSON(nil))
	}
	var parts []string
	for item := range n.Items() {
		if kind == types.List {
			parts = append(parts, f.json(item))
		} else if !item.Field().Let || item.Field().Given {
			parts = append(parts, strconv.Quote(item.Field().Name)+":"+f.json(item))
		}
	}
	if kind == types.List {
		return "[" + strings.Join(parts, ",") + "]"
	}
	return "{" + strings.Join(parts, ",") + "}"
}
