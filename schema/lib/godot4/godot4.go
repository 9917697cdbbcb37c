// Package godot4 is the built-in library for Godot 4's Variants and high-level multiplayer. It has no natives.
package godot4

import _ "embed" // for the library's source

//go:embed messages.pks
var messages string

//go:embed variants.pks
var variants string

// Source returns the library in the schema language.
func Source() string { return messages + "\n" + variants }
