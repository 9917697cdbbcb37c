package wire

import "github.com/pktool/pktool/schema/types"

// Piece is the bytes of a delivered field, and the values of its options.
type Piece struct {
	*types.Delivery
	Data      []byte
	Arguments []types.Int

	values [types.StepUntil + 1]types.Int
	given  uint16
}

// Set gives an option its value.
func (p *Piece) Set(step types.Step, value types.Int) {
	p.values[step] = value
	p.given |= 1 << step
}

// Has reports whether an option is on.
func (p *Piece) Has(step types.Step) bool { return p.given&(1<<step) != 0 }

// Value returns an option's value, which is zero if it is off.
func (p *Piece) Value(step types.Step) types.Int { return p.values[step] }

// Cut asks a decoder to cut the pieces out of a layer, and holds what it found.
type Cut struct {
	Frame    bool // the input is the start of a stream, so it may go on after the value, or end inside it
	Trusting bool // checks and derived fields are not verified

	Pieces   []Piece
	Restarts bool
	// Size is the bytes of a frame whose end was found, even if there was an error inside it.
	// Need is the least that a frame which is cut short takes.
	Size, Need int
}
