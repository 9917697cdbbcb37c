package codec

import (
	"math"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Cut is Decode for a datagram or a stream's frame of a declared transport, which it cuts into the pieces that it carries.
// It is for pktool's own pipeline. A frame may be followed by more bytes; cut then gets its size, or how many it needs.
// Each field that has a @deliver is read as bytes, which are valid as long as v.
func (d *Decoder) Cut(v *Value, t *types.Type, payload []byte, ctx *Context, cut *wire.Cut) *bitio.Error {
	*cut = wire.Cut{Frame: cut.Frame, Trusting: cut.Trusting, Pieces: cut.Pieces[:0]}
	trusting := d.trusting
	d.cutting, d.trusting = cut, cut.Trusting
	defer func() { d.cutting, d.trusting = nil, trusting }()
	if !cut.Frame || len(payload) > d.limits.Size {
		return d.Decode(v, t, payload, ctx)
	}
	d.withExactLimits(func() {
		d.open(v, payload, -1, ctx)
		d.field(types.RootField, t)
	})
	err := d.r.Failure()
	if err == nil {
		cut.Size, cut.Need = (d.r.Pos()+7)/8, 0
	} else if err.Kind == bitio.Truncated {
		cut.Need = max(cut.Need, len(payload)+1)
	}
	d.ctx.DryRun = d.ctx.DryRun || d.failed() // such a frame is read again
	return d.endMessage(v)
}

// framing reports whether a stream's frame is being read. An error inside one of its regions does not hide where it ends.
func (d *Decoder) framing() bool { return d.cutting != nil && d.cutting.Frame }

// recoverInFrame goes on after a failure in the expanded data of node i.
func (d *Decoder) recoverInFrame(failure *bitio.Error, i int32) {
	if d.recovered == nil {
		d.recovered, d.recoverAt = failure, i
	}
	d.cutting.Need = 0
	d.out.nodes = d.out.nodes[:i+1]
	d.out.set(i, types.NullType, 0)
}

// needItems is [bitio.Reader.NeedItems], which also notes how long a frame must be.
func (d *Decoder) needItems(count uint64, bits int) bool {
	if d.framing() && !d.failed() && bits > 0 && count > uint64(d.r.Left()/bits) {
		d.cutting.Need = int(min((float64(d.r.Pos())+float64(count)*float64(bits))/8, math.MaxInt32))
	}
	return d.r.NeedItems(count, bits)
}

// pieces returns how many pieces Cut has found so far, which dropPieces can go back to.
func (d *Decoder) pieces() int {
	if d.cutting == nil {
		return 0
	}
	return len(d.cutting.Pieces)
}

func (d *Decoder) dropPieces(from int) {
	if d.cutting != nil {
		d.cutting.Pieces, d.cutting.Need = d.cutting.Pieces[:from], 0
	}
}

// deliver reads a delivered field as bytes, and notes them as a piece.
func (d *Decoder) deliver(delivery *types.Delivery, i int32) {
	if delivery.Rest && d.r.Left()%8 != 0 {
		d.fail(bitio.Check, "what is delivered is not a whole number of bytes: put align before it, or give it a length in bits")
	}
	d.fill(delivery.Cut, i)
	if d.failed() || !d.spend(64) {
		return
	}
	d.cutting.Pieces = append(d.cutting.Pieces, wire.Piece{Delivery: delivery, Data: Node{d.out, i}.Bytes()})
	piece := &d.cutting.Pieces[len(d.cutting.Pieces)-1]
	for step := range types.StepUntil + 1 {
		e := delivery.Steps[step]
		if e == nil {
			continue
		}
		if value, ok := d.integer(e); ok {
			piece.Set(step, value)
		} else if !d.failed() && (d.missing.Op == types.Lookup || d.missing.Op == types.Meta) {
			d.failMissing()
		}
	}
	for _, e := range delivery.Args {
		piece.Arguments = append(piece.Arguments, d.needInt(e))
	}
}
