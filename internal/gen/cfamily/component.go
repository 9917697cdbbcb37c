package cfamily

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/schema/types"
)

// componentRecord returns a union of the schema's components, whose tag is an index of those. Its functions go to
// those of the component that the tag names; the runtime reads and writes the tag.
func componentRecord(components []code.Component) *code.Record {
	rec := &code.Record{Name: "Component", Type: &types.Type{Kind: types.Union}, Internal: true}
	rec.Form = &code.Form{Kind: code.Compound, Record: rec}
	rec.Tag = &code.Member{Name: "type", Form: &code.Form{Kind: code.Tag, Bits: 32, Signed: true, Record: rec}}
	rec.Members = []*code.Member{rec.Tag}
	for i, c := range components {
		form := &code.Form{Kind: code.Variant}
		if c.Codec != nil {
			form = c.Codec.Form
		}
		rec.Type.Members = append(rec.Type.Members, types.Member{Name: c.Name, Value: types.Signed(int64(i))})
		rec.Members = append(rec.Members, &code.Member{Name: c.Name, Form: form, Fields: []*types.Field{{Type: c.Type}}})
	}
	rec.Functions = []*code.Function{dispatch(rec, components, plan.Write), dispatch(rec, components, plan.Read)}
	cannotCompare := func(c code.Component) bool { return c.Codec != nil && jobIn(functionsOf(c.Codec), plan.Compare) == nil }
	if !slices.ContainsFunc(components, cannotCompare) {
		rec.Functions = append(rec.Functions, dispatch(rec, components, plan.Compare))
	}
	return rec
}

// dispatch returns a function of the components' union. Two values that it compares have the same tag.
func dispatch(rec *code.Record, components []code.Component, job plan.Job) *code.Function {
	pointer := &code.Form{Kind: code.Pointer, Elem: rec.Form}
	fn := &code.Function{Job: job, Params: []*code.Var{{Name: "v", Form: pointer}}}
	if job == plan.Compare {
		fn.Params, fn.Result = append(fn.Params, &code.Var{Name: "other", Form: pointer}), &code.Var{Form: boolForm}
	}
	inEach := func(m *code.Member) (places []*code.Term) {
		for _, v := range fn.Params {
			whole := &code.Term{Op: code.Deref, Form: rec.Form, Args: []*code.Term{{Op: code.Variable, Form: pointer, Var: v}}}
			places = append(places, &code.Term{Op: code.Select, Form: m.Form, Member: m, Args: []*code.Term{whole}})
		}
		return places
	}
	choice := &code.Stmt{Action: code.Switch, Terms: inEach(rec.Tag)[:1]}
	for i, c := range components {
		tag := &code.Term{Form: rec.Tag.Form, Range: plan.Range{Min: rec.Type.Members[i].Value}}
		body := []*code.Stmt{onComponent(c, job, inEach(rec.Members[1+i]))}
		choice.Cases = append(choice.Cases, code.Case{Values: []*code.Term{tag}, Body: body})
	}
	fn.Body = []*code.Stmt{choice}
	if job == plan.Compare {
		fn.Body = append(fn.Body, &code.Stmt{Action: code.Return, Terms: []*code.Term{{Form: boolForm}}})
	}
	return fn
}

var variantJobs = map[plan.Job]code.Primitive{
	plan.Write: code.WriteVariant, plan.Read: code.ReadVariant, plan.Compare: code.SameVariant,
}

func onComponent(c code.Component, job plan.Job, places []*code.Term) *code.Stmt {
	work := &code.Term{Op: code.Use, Form: boolForm, Primitive: variantJobs[job], Args: places}
	if c.Codec != nil {
		work = &code.Term{Op: code.Call, Form: boolForm, Codec: c.Codec, Job: job}
		for _, place := range places {
			work.Args = append(work.Args, &code.Term{Op: code.Address, Args: []*code.Term{place}})
		}
	}
	switch {
	case job == plan.Compare:
		return &code.Stmt{Action: code.Return, Terms: []*code.Term{work}}
	case job == plan.Read && c.Codec == nil:
		return &code.Stmt{Action: code.Assign, Terms: []*code.Term{places[0], work}}
	}
	return &code.Stmt{Action: code.Do, Terms: []*code.Term{work}}
}
