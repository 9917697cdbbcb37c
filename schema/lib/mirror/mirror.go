// Package mirror is the library for Mirror, a networking library for Unity. It has no natives.
package mirror

import _ "embed" // for the source

var (
	//go:embed messages.pks
	messages string
	//go:embed objects.pks
	objects string
	//go:embed transform.pks
	transform string
	//go:embed types.pks
	values string
)

// Source returns the library in the schema language.
func Source() string { return messages + "\n" + objects + "\n" + transform + "\n" + values }
