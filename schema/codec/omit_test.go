package codec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

func TestAnOmittedFieldDiffersFromNull(t *testing.T) {
	r := newRig(t, `
		struct Changed<T> = value @omit { _changed bool = present(value); if _changed { value T } }
		struct M { a Changed<u7>; b Changed<optional<u6>>; _count u8 = u8(present(a)) }`)
	r.both("0000", `{}`)
	r.both("0b0200", `{"a":5}`)
	r.both("0200", `{"b":null}`)
	r.both("0b0f01", `{"a":5,"b":3}`)
}

func TestAHiddenStructOfLetsCanBeAnArgument(t *testing.T) {
	newRig(t, `
		struct Context(n) { let _width = 2 * n }
		struct Body(c) { v uint(c._width) }
		struct M { n u8; _c Context(n); body Body(_c) }`).both("0407", `{"n":4,"body":{"v":7}}`)
}

func TestARecoveredRegionOfSeveralShapesEncodesBack(t *testing.T) {
	r := newRig(t, `
		struct Body(k) = v { if k { v u16 } else { v [1]u8 } }
		struct M { k u8; body sized<Body(k > 0)>(u8) @recover }`)
	payload, err := r.encode(`{"k":1,"body":{"hex":"ff"}}`)
	assert.Nil(t, err)
	assert.Equal(t, "0101ff", payload)
}

func TestANativeCanLookAhead(t *testing.T) {
	fits := codec.Native{
		Name: "Fits",
		Decode: func(r *codec.NativeReader) {
			r.SetInt(r.Type(), types.Truth(r.Peek(8) != 9 && r.Fits(r.Type().TypeArgs[0])))
		},
		Encode: func(*codec.NativeWriter, codec.Node) {},
	}
	r := newRig(t, `
		native Fits<T> bool
		table Seen u16
		struct Probe { v u16; store Seen = v }
		struct M {
			_wide Fits<Probe> = present(wide)
			if _wide { wide u16 } else { rest bytes(...) }
			check !present(Seen)
		}`, fits)
	r.both("0100", `{"wide":1}`)
	r.both("010000", `{"rest":"010000"}`)
	r.both("0900", `{"rest":"0900"}`)
	r.both("", `{"rest":""}`)
}
