// Package samples embeds the demo: a few seconds of a small game, and its schema.
// The folder also holds the other schemas and captures that the manual uses.
package samples

import _ "embed" // for the files below

//go:generate go run ./internal/arena

// DemoSchema is the text of demo.pks.
//
//go:embed demo.pks
var DemoSchema string

// DemoCapture is the bytes of demo.pcapng.
//
//go:embed demo.pcapng
var DemoCapture string
