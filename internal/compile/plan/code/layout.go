package code

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// This file is about expressions that depend on where fields lie: size, bits, offset, pad and the hashes.

func (f *function) declareExtents(places []*plan.Place) {
	f.places = places
	for _, p := range places {
		f.extents[p] = f.hoisted(p.Field.Name+" at", extentForm)
	}
}

func extentPart(p Primitive, extent *Term) *Term { return counted(p, extent) }

// measured emits a field's code, and notes where it lies if that is wanted.
func (f *function) measured(field *plan.Field, body func()) {
	at := f.extents[field.Place]
	if at == nil {
		body()
		return
	}
	f.assign(extentPart(ExtentBegin, at), position())
	f.assign(extentPart(ExtentStart, at), position())
	body()
	f.assign(extentPart(ExtentEnd, at), position())
}

// afterPrefix notes that a field's length prefix ends here.
func (f *function) afterPrefix(s site) {
	if s.field != nil && f.extents[s.field.Place] != nil {
		f.assign(extentPart(ExtentStart, f.extents[s.field.Place]), position())
	}
}

// span returns the first bit of a field or a run, and the one after its last.
func (s *scope) span(e *plan.Expr) (start, end *Term) {
	span := e.Span
	switch {
	case e.Op == types.Absent:
	case !s.own || s.fn.job != plan.Read && s.fn.job != plan.Write:
		s.refuse("%s is measured outside the reading or writing of its own struct", e.Source)
	case span == nil && e.Op == types.Run:
		s.refuse("the run %s begins or ends in another branch, at a let or at a name that branches share", e.Source)
	case span == nil:
		s.refuse("%s is measured, and is not a field of this struct that always takes its own bits", e.Source)
	default:
		start, end = extentPart(ExtentStart, s.fn.extents[span.From]), position()
		if span.IsRun {
			start = extentPart(ExtentBegin, s.fn.extents[span.From])
		}
		if span.To != nil {
			end = extentPart(ExtentEnd, s.fn.extents[span.To])
		}
		return start, end
	}
	return number(0), number(0)
}

// sum and difference are for positions and counts, which stay far below the limits of their form.
func sum(a, b *Term) *Term { return countArithmetic(types.Add, a, b) }

func difference(a, b *Term) *Term { return countArithmetic(types.Subtract, a, b) }

func countArithmetic(op types.Op, a, b *Term) *Term {
	a, b = convert(a, countForm), convert(b, countForm)
	if a.Op == Literal && b.Op == Literal {
		n, _ := op.OnInts(a.Min, b.Min)
		return convert(integer(n), countForm)
	}
	if b.isFalse() && (op == types.Add || op == types.Subtract) {
		return a
	}
	return operate(op, countForm, a, b)
}

// measure is size, bits and offset.
func (s *scope) measure(e *plan.Expr) value {
	start, end := s.span(e.X)
	switch {
	case e.Op == types.Bits:
		return value{Term: difference(end, start).within(counts)}
	case e.Op == types.Size:
		return value{Term: countArithmetic(types.Divide, sum(difference(end, start), number(7)), number(8)).within(counts)}
	case start.Op == Literal:
		return value{start, absentWhen(always, e.X.Expr)}
	}
	f := s.fn
	if f.origin == nil {
		f.origin = f.hoisted("origin", countForm, counted(RegionStart))
	}
	begin := extentPart(ExtentBegin, f.extents[e.X.Span.From])
	offset := countArithmetic(types.Divide, difference(begin, f.origin), number(8)).within(counts)
	return value{offset, absentWhen(Not(s.reaches(e.X.Fields...)), e.X.Expr)}
}

// padding returns the bits that a pad takes here.
func (f *function) padding(v *plan.Padding) *Term {
	size, from, t := f.need(v.Size), counted(RegionStart), v.Type()
	f.forbidIf(outside(size, between(1, bitio.DefaultLimit)), "cannot pad to a multiple of %d bytes", size)
	switch {
	case len(t.Args) < 2:
	case v.From == nil || f.blocks > 0:
		f.refuse("%s counts from a field that has no place here", t.Name)
	default:
		f.raise(absentWhen(Not(f.reaches(t.Args[1].Fields...)), t.Args[1]))
		from = extentPart(ExtentBegin, f.extents[v.From.From])
	}
	return counted(PaddingBits, convert(size, countForm), from)
}

// hasher is the primitives that take a hash over its arguments, one after another.
type hasher struct {
	bits, number, text Primitive
	with               []*Term // the arguments after the first that they share
}

var digests = map[string]Primitive{
	"bytesum": ByteSum, "crc32": CRC32, "crc32c": CRC32, "crc": AnyCRC,
	"fnv1a32": FNV1a32, "xxh32": XXH32, "xxh64": XXH64, "md5": MD5,
}

func (s *scope) hash(e *plan.Expr) value {
	finish, known := digests[e.Text]
	switch {
	case !known:
		return s.refuseExpr(e, "%s has no form in generated code", e.Text)
	case s.fn.blocks > 0:
		return s.refuseExpr(e, "%s is needed inside a region or a layer", e.Source)
	}
	var with []*Term
	if finish == CRC32 || finish == AnyCRC {
		with = []*Term{shared(opaqueForm, Data{Hash: e.Expr})}
	}
	if finish == CRC32 && (s.fn.windows || !s.fn.reads) && !s.mixed { // these need no copy of the bytes
		return s.gather(e, convert(number(0), unsigned(32)), hasher{CRCOfBits, CRCOfNumber, CRCOfText, with})
	}
	h := hasher{bits: DigestWrote, number: DigestNumber, text: DigestText}
	if s.fn.reads {
		h.bits = DigestRead
	}
	digest, form := s.gather(e, use(NewDigest, opaqueForm), h), uint64Form
	if e.Class == types.TextClass {
		form = stringForm
	}
	return value{use(finish, form, append([]*Term{digest.Term}, with...)...).within(e.Range), digest.guards}
}

func (s *scope) gather(e *plan.Expr, sofar *Term, h hasher) (v value) {
	add := func(p Primitive, args ...*Term) {
		sofar = use(p, sofar.Form, append(append([]*Term{sofar}, h.with...), args...)...)
	}
	for _, arg := range e.Args {
		op := arg.Op
		switch {
		case op == types.Convert:
			n, t := s.expr(arg), arg.Types[0]
			raw := convert(n.Term, uint64Form)
			if t.Swapped == (t.Order == bitio.LSBFirst) {
				raw = use(SwapBytes, uint64Form, raw, number(t.Width))
			}
			add(h.number, raw, number(t.Width/8))
			v.guards = append(v.guards, n.guards...)
		case op == types.Absent:
		case op == types.Run || op == types.Select || op == types.Index || op == types.FieldRef && !arg.Fields[0].Let:
			start, end := s.span(arg)
			add(h.bits, start, end, s.fn.ownExtent())
			partial := compare(countArithmetic(types.Remainder, difference(end, start), number(8)), types.NotEqual, number(0))
			message := "cannot hash " + arg.Source + ": it ends inside a byte"
			v.guards = append(v.guards, guarded(partial, failure, bitio.Check, message)...)
		case arg.Class != types.TextClass:
			s.refuse("%s is hashed, and is not text", arg.Source)
		default:
			part := s.expr(arg)
			add(h.text, part.Term)
			v.guards = append(v.guards, part.guards...)
		}
	}
	v.Term = sofar
	return v
}

// ownExtent returns the bits of the field that is being verified, which a hash reads as zeros.
func (f *function) ownExtent() *Term {
	if f.verifying == nil {
		return zeroOf(extentForm)
	}
	return f.extents[f.verifying]
}
