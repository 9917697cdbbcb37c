package unity

import (
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// packedZero is the one byte that a writer makes of a packed 0.
const packedZero = 0x01

// lookahead makes a native that takes no bits. A reader finds its value from what follows, and a writer is told it.
func lookahead(name string, find func(*codec.NativeReader) types.Int, outlines ...string) codec.Native {
	native := codec.Native{
		Name:   "unity." + name,
		Decode: func(r *codec.NativeReader) { r.SetInt(r.Type(), find(r)) },
		Encode: func(*codec.NativeWriter, codec.Node) {},
	}
	for _, outline := range outlines {
		native.Parts = append(native.Parts, codec.Part{Name: "outline", Type: outline})
	}
	return native
}

// firstThatFits returns the index of the first part that the rest of the region is a value of.
// If there is none it returns 0, so that reading goes on and reports the fault where it lies.
func firstThatFits(r *codec.NativeReader) types.Int {
	for i, outline := range r.Type().Parts {
		if r.Fits(outline.Type) {
			return types.Signed(int64(i))
		}
	}
	return types.Int{}
}

func lookaheadNatives() []codec.Native {
	onlyTrue := lookahead("True", func(*codec.NativeReader) types.Int { return types.Truth(true) })
	onlyTrue.Encode = func(w *codec.NativeWriter, value codec.Node) {
		if !value.Bool() {
			w.Reject(bitio.Value, "is true or left out")
		}
	}
	return []codec.Native{
		onlyTrue,
		lookahead("WidthsThatFit", firstThatFits, "Outline(Widths.size16)", "Outline(Widths.size32)", "Outline(Widths.handle64)"),
		lookahead("NeedsLengths", firstThatFits,
			"SpawnOutline<Variables>(false, widths, prefab, objectId, ownerId)",
			"SpawnOutline<Variables>(true, widths, prefab, objectId, ownerId)"),
		lookahead("Fits", func(r *codec.NativeReader) types.Int { return types.Truth(r.Fits(r.Type().TypeArgs[0])) }),
		lookahead("HasPackedSize", func(r *codec.NativeReader) types.Int { return types.Truth(r.Peek(8) != packedZero) }),
		lookahead("HasSize", func(r *codec.NativeReader) types.Int {
			width := int(r.Arg(0).Int().Int64())
			return types.Truth(r.Peek(width) != 0)
		}),
	}
}
