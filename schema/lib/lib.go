// Package lib lists the built-in libraries, which a schema imports by name.
package lib

import "github.com/pktool/pktool/schema/codec"

// Library is the types of one engine.
type Library struct {
	Name    string
	Summary string // one line, with the versions that it covers
	Source  string // in the schema language
	Natives []codec.Native
}

// All returns the built-in libraries in order of name.
func All() []Library {
	return []Library{}
}
