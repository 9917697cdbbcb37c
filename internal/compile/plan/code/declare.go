package code

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// Codec is the wire form of a type as a value: the functions that a game gives to a sender, a variable or a list's editor.
type Codec struct {
	Type   *types.Type
	Form   *Form
	Params []*Var // what the functions need beside their own
	// Of is set if the functions are just those of a record.
	Of        *Record
	Functions []*Function
}

type codecKey struct {
	t     *types.Type
	clamp bool
}

// jobsOf returns the jobs that there are functions for.
func (b *builder) jobsOf(t *types.Type) []plan.Job {
	jobs := []plan.Job{plan.Write, plan.Read}
	if compares(t) {
		jobs = append(jobs, plan.Compare)
	}
	if b.hasChange(t) {
		jobs = append(jobs, plan.WriteChange, plan.ReadChange)
	}
	return jobs
}

func (b *builder) declare(rec *Record) {
	t := rec.Type
	b.where = location{owner: t.Name}
	if t.Kind == types.Enum {
		if t.Elem != nil && rec.StandsAlone && !t.Elem.Has(types.Dynamic) {
			rec.Codec = b.newCodec(t, false)
		}
		return
	}
	weight := b.weight(rec.Form)
	switch {
	case weight == endless:
		b.refuse("it contains itself, or a type that does, in an optional (a list with a u1 length has the same bits)")
		return
	case weight > heaviest:
		b.refuse("its type would pass the limit of %d values outside lists", heaviest)
		return
	}
	for _, job := range b.jobsOf(t) {
		if job != plan.Compare || !rec.Form.isScalar() || rec.Form.Kind == Float { // the others are compared as they are
			b.where = location{owner: t.Name}
			rec.Functions = append(rec.Functions, b.routine(rec, job))
		}
	}
	b.where = location{owner: t.Name}
	if len(b.paramsOf(t)) > 0 || rec.Bare {
		return
	}
	if rec.StandsAlone && b.refusals == nil {
		rec.Zero, _ = b.zero(t)
	}
	rec.Codec = b.newCodec(t, false)
}

// operands returns the variables of a job's value, and of the value that the job compares it with if there is one.
func operands(job plan.Job, form *Form) []*Var {
	vars := []*Var{{"v", form}}
	switch job {
	case plan.Compare:
		return append(vars, &Var{"other", form})
	case plan.WriteChange:
		return append(vars, &Var{"baseline", form})
	}
	return vars
}

func resultOf(job plan.Job) *Var {
	if job == plan.Compare {
		return &Var{Form: boolForm}
	}
	return nil
}

// start returns a function on some operands.
func (b *builder) start(rec *Record, job plan.Job, vars []*Var) *function {
	values := make([]*Term, len(vars))
	for i, v := range vars {
		values[i] = v.term()
		if v.Form.Kind == Pointer {
			values[i] = values[i].deref()
		}
	}
	f := b.newFunction(rec, job, values[0])
	f.other = values[len(values)-1]
	return f
}

// routine returns one job on a struct or a union.
func (b *builder) routine(rec *Record, job plan.Job) *Function {
	vars, result := operands(job, pointerTo(rec.Form)), resultOf(job)
	if rec.ByValue() {
		vars = operands(job, rec.Form)
	}
	f, r := b.start(rec, job, vars), b.planner.Routine(rec.Type, job)
	f.context = b.contextOf(rec, job)
	switch {
	case !rec.ByValue():
	case job == plan.Read:
		result, vars = vars[0], nil
	case job == plan.Write: // its callers have checked the range
		f.self = f.self.within(plan.RangeOf(rec.Type.Shape))
	}
	if job != plan.Compare {
		f.begin()
	}
	if job.Changes() { // only a type with one bit order has these jobs
		f.inOrder(b.orderIn(rec.Type))
	}
	if rec.Type.Kind == types.Union {
		f.unionJob(r)
	} else {
		f.structJob(r)
	}
	if job == plan.Read && rec.ByValue() {
		f.ret()
	}
	return f.finish(result, vars...)
}

func (f *function) unionJob(r *plan.Routine) {
	switch f.job {
	case plan.Read:
		f.readUnion(r)
	case plan.Write:
		f.writeUnion(r)
	default:
		f.compareUnion(r)
	}
}

func (f *function) structJob(r *plan.Routine) {
	switch f.job {
	case plan.Compare:
		f.compareStruct(r)
		return
	case plan.ReadChange:
		f.noteBranches()
	case plan.Write:
		f.atEnd = append(f.atEnd, f.forbidUnused)
	}
	f.structure(r)
	f.leavePrevious()
}

// codec returns the codec of a type that stands alone.
func (b *builder) codec(t *types.Type, clamp bool) *Codec {
	key := codecKey{t, clamp}
	if b.codecs[key] == nil && b.isNamed(t) {
		b.codecs[key] = &Codec{Type: t, Form: b.formOf(t), Of: b.record(t)}
	} else if b.codecs[key] == nil {
		b.codecs[key] = b.newCodec(t, clamp)
	}
	return b.codecs[key]
}

func (b *builder) newCodec(t *types.Type, clamp bool) *Codec {
	c := &Codec{Type: t, Form: b.formOf(t)}
	outer := b.outerContext(t, c.Form)
	c.Params, outer.vars = outer.vars, nil
	if c.Form.Kind == Compound && b.isNamed(t) && b.standsAlone(t) {
		c.Of = b.record(t)
		return c
	}
	for _, job := range b.jobsOf(t) {
		vars := operands(job, pointerTo(c.Form))
		f := b.start(nil, job, vars)
		f.context = outer
		f.wholeValue(plan.LowerValue(t, job), site{at: f.self, clamp: clamp, baseline: outer.baseline})
		c.Functions = append(c.Functions, f.finish(resultOf(job), vars...))
	}
	return c
}

// wholeValue emits one function of a codec.
func (f *function) wholeValue(v plan.Value, s site) {
	if f.tables != nil {
		f.do(BeginMessage, f.tables)
	}
	_, isCall := v.(*plan.Call)
	if !isCall && f.job != plan.Compare {
		f.begin()
	}
	switch f.job {
	case plan.Read:
		f.read(v, s)
	case plan.Write:
		f.write(v, s)
	case plan.Compare:
		f.ret(f.same(v, s, f.other))
	case plan.WriteChange:
		f.inOrder(f.orderIn(v.Type()))
		f.writeChange(v, s, f.other)
	case plan.ReadChange:
		f.inOrder(f.orderIn(v.Type()))
		f.readChange(v, s)
	}
}
