// Package bitio reads and writes bit-packed packets.
//
// A [Reader] and a [Writer] check every call against their bounds. The first
// failure sticks: later calls do nothing and return zero, so code runs straight
// through and asks for Err once. No input makes either panic.
//
// The two are in reader.go and writer.go. They share a position, a bit order and a failure (cursor.go, error.go).
// The conversions in number.go, decimal.go and quaternion.go turn values into the integers that go on the wire.
//
// The package needs no module but the standard library.
package bitio
