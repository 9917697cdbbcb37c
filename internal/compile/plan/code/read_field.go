package code

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

func (f *function) readField(field *plan.Field) {
	source := field.Field
	if source.Value != nil {
		f.begins[source] = f.keep("begin", position())
	}
	f.measured(field, func() {
		pad, isPad := field.Value.(*plan.Padding)
		switch {
		case isPad && source.Slot < 0:
			f.do(Skip, f.padding(pad))
		case wire.SkippedAsBits(source):
			f.inOrderIfAny(source.Type.Order, f.fixedBits(source.Type))
			f.do(Skip, f.fixedBits(source.Type))
		case f.rec.memberOf[source] == nil:
			f.readUnkept(field)
		case field.Change != nil:
			s := site{at: f.occupy(source), field: field}
			f.either(f.had[source], func() { f.readDelta(field.Change, s) }, func() { f.read(field.Value, s) })
		default:
			f.read(field.Value, site{at: f.occupy(source), baseline: f.baselineFor(field), field: field})
		}
	})
}

func (f *function) fixedBits(t *types.Type) *Term {
	if t.MinBits > 8*bitio.DefaultLimit {
		f.refuse("the reserved %s is larger than a message", t.Name)
	}
	return number(int(min(t.MinBits, 8*bitio.DefaultLimit)))
}

// readUnkept reads a field that has no member: one without a name, or one that only spells a bare record's value.
func (f *function) readUnkept(field *plan.Field) {
	source := field.Field
	if f.isNumber(field.Value) {
		f.locals[source] = &reference{at: f.remember(source, f.readNumber(field.Value, nil))}
		return
	}
	at := f.hoisted(source.Name, f.formOf(source.Type))
	f.read(field.Value, site{at: at, field: field})
	f.locals[source] = &reference{t: source.Type, at: at, state: decoded}
}

// zeroField is for a field that is not on the wire in this job.
func (f *function) zeroField(field *types.Field) {
	switch {
	case !f.reads || f.rec.memberOf[field] == nil:
	case field.Local || !field.Read:
		f.clear(f.self.dot(f.rec.memberOf[field]))
	default:
		f.copy(f.occupy(field), f.needZero(field.Type))
	}
}

var windows = map[bitio.Order]Primitive{bitio.LSBFirst: Window, bitio.MSBFirst: WindowMSB}

// readRun cuts fields out of words, and checks the bounds once, after them.
func (f *function) readRun(run *plan.Run) {
	names, order := &Run{}, plan.OrderOf(run.Fields[0].Value)
	for _, field := range run.Fields {
		names.Names = append(names.Names, plan.PathName(f.rec.Type, field.Field))
		names.Widths = append(names.Widths, field.Value.(*plan.Number).Width)
	}
	f.atStep(names.Names[0], func() { f.inOrder(order) })
	in := &runField{run: shared(opaqueForm, Data{Near: run.Fields[0].Field.Name, Run: names})}
	var window *Term
	windowAt, offset := 0, 0
	for i, field := range run.Fields {
		f.enter(field.Source())
		begin := offset
		offset += names.Widths[i]
		if field.Field.Slot < 0 && field.Field.Value == nil { // the checker has made it plain bits
			continue
		}
		if window == nil || offset-windowAt > plan.WindowBits {
			windowAt = begin
			window = f.local("word", use(windows[order], uint64Form, number(begin)))
		}
		shift := begin - windowAt
		if order == bitio.MSBFirst {
			shift = 64 - shift - names.Widths[i]
		}
		in.shifted, in.index = window, i
		if shift > 0 {
			in.shifted = operate(types.ShiftRight, uint64Form, window, number(shift))
		}
		f.readInRun(field, in)
	}
	f.when(Not(act(Advance, boolForm, number(run.Bits))), func() {
		f.do(CutRun, in.run)
		f.ret()
	})
}

func (f *function) readInRun(field *plan.Field, in *runField) {
	source, n := field.Field, f.readNumber(field.Value, in)
	if f.rec.memberOf[source] == nil {
		f.locals[source] = &reference{at: f.remember(source, n)}
	} else {
		f.assign(f.occupy(source), n)
	}
	if constant, ok := field.Then.(*plan.Verify); ok {
		wrong, p := f.mismatch(source, f.valueOf(source, source.Value.Class, false), constant.Want)
		f.failNumberIf(in, wrong, nil, p)
	}
}
