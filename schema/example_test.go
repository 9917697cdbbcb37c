package schema_test

import (
	"fmt"
	"log"

	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

func Example() {
	s, err := schema.Parse("game.pks", "struct Hit { target u12; damage int(1, 16) }", schema.Options{Root: "Hit"})
	if err != nil {
		log.Fatal(err)
	}
	var value codec.Value
	if err := s.Codec.NewDecoder(codec.Limits{}).Decode(&value, s.Protocol.Server, []byte{0x2a, 0x90}, nil); err != nil {
		log.Fatal(err)
	}
	damage := value.Root().Child("damage")
	fmt.Println(value.Root())
	fmt.Println(damage.Int(), "at bit", damage.Offset(), "in", damage.Width(), "bits")
	// Output:
	// {"target":42,"damage":10}
	// 10 at bit 12 in 4 bits
}
