package bitio

import (
	"math"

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
	unit := 8 * min(max(size, 1), maxBytes)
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

// maxBytes keeps sizes in bits clear of overflow.
const maxBytes = math.MaxInt / 16
