// Package unity is the built-in library for Unity's Netcode for GameObjects.
//
// Its types are in the .pks files. The natives are its strings (text.go), its compressed quaternion (quaternion.go),
// guesses at a layout from the bytes ahead (lookahead.go), and deltas: delta.go chooses a form, and delta_*.go have
// those of lists and strings, of sets and dictionaries, and of NetworkList.
package unity

import (
	_ "embed" // for the library's source

	"github.com/pktool/pktool/schema/codec"
)

var (
	//go:embed types.pks
	typesSource string
	//go:embed messages.pks
	messagesSource string
	//go:embed objects.pks
	objectsSource string
)

// Source returns the library in the schema language.
func Source() string { return typesSource + "\n" + messagesSource + "\n" + objectsSource }

// Natives returns the Go side of the library's natives.
func Natives() []codec.Native {
	return append(lookaheadNatives(), quaternionNative, oneByteStringNative, packedStringNative, deltaNative)
}
