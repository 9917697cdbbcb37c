// Package bitio reads and writes bit-packed packets.
//
// A [Reader] and a [Writer] check every call against their bounds. The first
// failure sticks: later calls do nothing and return zero, so code runs straight
// through and asks for Err once. No input makes either panic.
//
// The package needs no module but the standard library.
package bitio

import (
	"fmt"
	"math"
	"strings"

	"github.com/pktool/pktool/internal/base/plural"
)

// Order is the direction in which bits fill a byte.
type Order uint8

const (
	// LSBFirst fills from the least significant bit, so numbers are little-endian.
	LSBFirst Order = iota
	// MSBFirst is network order.
	MSBFirst
)

// Kind classifies an [Error]. Its text is the "kind" of a record's error.
type Kind string

// The kinds of error.
const (
	Truncated Kind = "truncated" // the input ends inside a value
	Range     Kind = "range"     // the bits hold a value that the type forbids
	Constant  Kind = "constant"  // a constant field or padding has another value
	Checksum  Kind = "checksum"  // a hash does not match
	Check     Kind = "check"     // a check, a derived field or an expression fails
	Trailing  Kind = "trailing"  // input is left over
	Limit     Kind = "limit"     // a limit on size, nesting or work is exceeded
	State     Kind = "state"     // a baseline or table entry was never seen
	Value     Kind = "value"     // a value cannot be written
)

// Error says where and why a packet could not be read or written.
type Error struct {
	Kind    Kind   `json:"kind"`
	Path    string `json:"path"` // such as entities[3].health; empty for the whole message
	Bit     int    `json:"bit"`  // from the start of the message
	Message string `json:"message"`
}

func (e *Error) Error() string {
	if e.Path == "" {
		return fmt.Sprintf("bit %d: %s", e.Bit, e.Message)
	}
	return fmt.Sprintf("%s: bit %d: %s", e.Path, e.Bit, e.Message)
}

// Within puts a field's name, or an index such as "[3]", in front of the path.
func (e *Error) Within(step string) {
	if step != "" && e.Path != "" && !strings.HasPrefix(e.Path, "[") {
		step += "."
	}
	e.Path = step + e.Path
}

// mostBytes keeps sizes in bits clear of overflow.
const mostBytes = math.MaxInt / 16

// cursor is what a Reader and a Writer share. Positions are in bits.
type cursor struct {
	pos      int
	start    int // of the region, which alignment counts from
	reserved int // unchecked calls may go up to here
	order    Order
	err      *Error
}

// Pos returns the position in bits.
func (c *cursor) Pos() int { return c.pos }

// RegionStart returns the position at which the innermost region began.
func (c *cursor) RegionStart() int { return c.start }

// Order returns the current bit order.
func (c *cursor) Order() Order { return c.order }

// Failure returns the first failure, or nil.
func (c *cursor) Failure() *Error { return c.err }

// Err returns the first failure, an [*Error], or nil.
func (c *cursor) Err() error {
	if c.err == nil {
		return nil
	}
	return c.err
}

// Fail records a failure at a bit, unless there is one already.
func (c *cursor) Fail(kind Kind, bit int, message string) {
	if c.err == nil {
		c.err = &Error{Kind: kind, Bit: bit, Message: message}
	}
}

// Recover clears the failure and returns it.
func (c *cursor) Recover() *Error {
	err := c.err
	c.err = nil
	return err
}

// SetOrder changes the bit order. A change inside a byte is a failure.
func (c *cursor) SetOrder(order Order) {
	if order != c.order {
		c.changeOrder(order)
	}
}

func (c *cursor) changeOrder(order Order) {
	if c.pos%8 != 0 {
		c.Fail(Check, c.pos, "the bit order changes in the middle of a byte")
		return
	}
	c.order = order
}

// Padding returns the number of bits up to the next multiple of size bytes, counted from the bit from.
func (c *cursor) Padding(size, from int) int {
	unit := 8 * min(max(size, 1), mostBytes)
	return (unit - (c.pos-from)%unit) % unit
}

// covered reports whether a reservation covers an unchecked call, and fails if none does.
func (c *cursor) covered(width int) bool {
	if uint(width) > 64 || c.pos+width > c.reserved {
		c.Fail(Limit, c.pos, plural.Sprintf("an unchecked call for %d bits is not covered by Reserve", width))
	}
	return c.err == nil
}

func (c *cursor) failWidth(width int) {
	c.Fail(Range, c.pos, plural.Sprintf("a width of %d bits is outside 0 to 64", width))
}
