package codec_test

import (
	"fmt"
	"log"

	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// A number is sent as a count of nibbles less one, in three bits, and then that many nibbles.
func ExampleNative() {
	const count, digits = 0, 1
	nibbles := codec.Native{
		Name: "Nibbles", MinBits: 3 + 4, MaxBits: 3 + 32,
		Parts: []codec.Part{count: {Name: "count"}, digits: {Name: "digits"}},
		Decode: func(r *codec.NativeReader) {
			width := 4 * (1 + int(r.Bits(count, 3)))
			r.SetInt(r.Type(), types.Unsigned(r.Bits(digits, width)))
		},
		Encode: func(w *codec.NativeWriter, value codec.Node) {
			n, used := value.Int().Uint64(), 1
			for n>>(4*used) != 0 {
				used++
			}
			w.Bits(count, uint64(used-1), 3)
			w.Bits(digits, n, 4*used)
		},
	}
	options := schema.Options{Root: "[Nibbles]Nibbles", Natives: []codec.Native{nibbles}}
	s, err := schema.Parse("game.pks", "native Nibbles u32", options)
	if err != nil {
		log.Fatal(err)
	}
	var value codec.Value
	if err := s.Codec.NewDecoder(codec.Limits{}).Decode(&value, s.Protocol.Server, []byte{0x88, 0xfc, 0x03}, nil); err != nil {
		log.Fatal(err)
	}
	payload, _ := s.Codec.NewEncoder(codec.Limits{}).Encode(s.Protocol.Server, value.Root(), nil)
	fmt.Printf("%s %x\n", value.Root(), payload)
	// Output: [255] 88fc03
}
