package codec

import (
	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// nesting holds what reading programs have set aside, to go back to when they leave what they are in.
type nesting struct {
	regions   []outerRegion
	frames    []outerFrame
	calls     []outerCall
	baselines []baseline
	lists     []listPlace
}

type outerFrame struct {
	t     *types.Type
	frame frame
}

type outerCall struct {
	t    *types.Type
	call call
}

// callOut does an operation that sets up the interpreter's scope, or that the interpreter does.
func (d *Decoder) callOut(in *instruction, regs *registers) outcome {
	i, nested := int32(in.X.In(regs)), &d.nested
	switch in.Op {
	case bytecode.EnterFrame:
		nested.frames = append(nested.frames, outerFrame{in.Type, d.enter(in.Type)})
	case bytecode.Bind:
		first, begin := i+1, d.out.nodes[i].pos()
		if in.When {
			first, begin = int32(regs[in.To]), int(in.Y.In(regs))
		}
		d.bind(in.Type, in.Field, i, first, begin)
	case bytecode.NoteStart:
		d.noteStart(in.Type, in.Stmt)
	case bytecode.LeaveFrame:
		d.leaveFrame()
	case bytecode.PushArguments:
		nested.calls = append(nested.calls, outerCall{in.Type, d.pushArguments(in.Type)})
	case bytecode.PopArguments:
		d.leaveCall()
	case bytecode.SaveBaseline:
		nested.baselines = append(nested.baselines, d.base)
	case bytecode.UseBaseline:
		d.useBaseline(in.Field, in.When)
	case bytecode.EndBaseline:
		d.endBaseline(in.Field)
	case bytecode.DropBaseline:
		pop(&nested.baselines)
	case bytecode.BeginList:
		nested.lists = append(nested.lists, d.list)
		d.list = listPlace{inside: true}
	case bytecode.PassItem:
		d.list.previous = Node{d.out, i}
		d.list.index++
	case bytecode.EndList:
		d.list = pop(&nested.lists)
	case bytecode.Fill:
		d.depth += in.Depth
		done := d.call(in.Type, i)
		d.depth -= in.Depth
		return goesOnIf(done)
	default:
		d.depth += in.Depth
		d.interpret(in, i, Node{&d.old, int32(in.Y.In(regs))})
		d.depth -= in.Depth
	}
	return goesOnIf(d.r.Failure() == nil)
}

// call reads a value that a program does not hold inline, and reports whether the program can go on. If the value's
// own program gives up, so does the caller: to read it again at each level of a recursion would double the work with each.
func (d *Decoder) call(t *types.Type, i int32) bool {
	if wire.IsContainer(t.Kind) {
		program := d.programFor(t)
		if program != nil {
			return d.runProgram(program, i) && d.r.Failure() == nil
		}
	}
	d.fill(t, i)
	return d.r.Failure() == nil
}

func (d *Decoder) interpret(in *instruction, i int32, old Node) {
	switch in.Op {
	case bytecode.BeginDelta:
		d.beginDelta(in.Type)
	case bytecode.Change:
		d.change(in.Type, i, old)
	case bytecode.Recover:
		d.sized(in.Type, i, true)
	case bytecode.Deliver:
		d.deliver(in.Field.Deliver, i)
	case bytecode.Reserved:
		d.reserved(in.Type, i)
	case bytecode.ZeroValue:
		d.copyInto(i, d.zero(in.Type))
	case bytecode.Let:
		d.letNow(in.Field, i)
	case bytecode.LateLet:
		d.lateLet(in.Field, i)
	case bytecode.Verify:
		d.verify(in.Field, Node{d.out, i})
	case bytecode.Effect:
		d.effect(in.Stmt)
	}
}

func (d *Decoder) leaveFrame() {
	outer := pop(&d.nested.frames)
	d.leave(outer.t, outer.frame)
}

func (d *Decoder) leaveCall() {
	outer := pop(&d.nested.calls)
	d.popArguments(outer.t, outer.call)
}

func (d *Decoder) useBaseline(f *types.Field, inline bool) {
	if f.From != nil {
		d.base = d.baselineOf(f, baseline{})
		return
	}
	d.base = d.nested.baselines[len(d.nested.baselines)-1]
	if !inline {
		d.base = d.baselineOf(f, d.base)
	}
}
