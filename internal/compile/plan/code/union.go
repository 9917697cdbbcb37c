package code

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// unionMember is an arm of a union's function.
type unionMember struct {
	field   *types.Field
	tag     *Term
	payload plan.Value // nil if it has none
	path    string
}

// eachMember emits a switch over a union's tag. The default member, if there is one, stands in for otherwise.
func (f *function) eachMember(r *plan.Routine, tag *Term, arm func(unionMember), otherwise func()) {
	t, choice := r.Type, &Stmt{Action: Switch, Terms: []*Term{tag}}
	for i, field := range t.Fields {
		payload, path := payloadOf(t, field)
		m := unionMember{field, integer(t.Members[i].Value), r.Members[i], path}
		if field == t.Default {
			m.tag, m.payload = tag, r.Other
		}
		if payload.Kind == types.Null {
			m.payload = nil
		}
		emit := func() {
			f.where = location{t.Name, field.Name}
			arm(m)
		}
		if field == t.Default {
			otherwise = emit
		} else if m.tag.Inside(tag.Range) {
			choice.Cases = append(choice.Cases, Case{[]*Term{convert(m.tag, tag.Form)}, f.capture(emit)})
		}
	}
	choice.Cases = append(choice.Cases, Case{Body: f.capture(otherwise)})
	f.emit(choice)
}

func (f *function) readUnion(r *plan.Routine) {
	at, kept := f.local("at", position()), f.self.dot(f.rec.Tag)
	var tag *Term
	f.atStep("", func() {
		if r.Tag != nil {
			tag = f.hold("tag", f.readScalar(r.Tag))
		} else {
			tag = f.need(r.GivenBy)
		}
		if r.Type.Default != nil && !tag.Inside(kept.Form.bounds()) {
			tag = f.fitted(tag, kept.Form, "the tag")
		}
	})
	noSuchTag := problem{bitio.Range, "%d is not a tag of " + literally(r.Type.Name), []*Term{tag}}
	if tag.Form.Kind == Wide {
		f.atStep("", func() { f.failIf(outside(tag, kept.Form.bounds()), at, noSuchTag) })
		tag = convert(tag.within(kept.Form.bounds()), kept.Form)
	}
	f.eachMember(r, tag, func(m unionMember) {
		now := convert(m.tag, kept.Form)
		f.when(operate(types.NotEqual, boolForm, kept, now), func() {
			f.copy(f.self, made(Term{Op: Compose, Form: f.rec.Form, Members: []*Member{f.rec.Tag}, Args: []*Term{now}}))
		})
		if m.payload != nil {
			f.atStep(m.path, func() { f.read(m.payload, site{at: f.occupy(m.field)}) })
		}
	}, func() { f.failIf(always, at, noSuchTag) })
}

func (f *function) writeUnion(r *plan.Routine) {
	tag := f.self.dot(f.rec.Tag)
	f.eachMember(r, tag, func(m unionMember) {
		f.atStep("", func() {
			if r.Tag != nil {
				f.write(r.Tag, site{at: m.tag})
				return
			}
			given := f.need(r.GivenBy)
			format := literally(m.field.Name) + " has the tag %d, but the union is given %d"
			f.forbidIf(compare(given, types.NotEqual, m.tag), format, m.tag, given)
		})
		if m.payload != nil {
			f.atStep(m.path, func() { f.write(m.payload, site{at: f.place(m.field)}) })
		}
	}, func() { f.forbidIf(always, "%d is not a tag of "+literally(r.Type.Name), tag) })
}

func (f *function) compareUnion(r *plan.Routine) {
	tag := f.self.dot(f.rec.Tag)
	f.unlessSame(compare(tag, types.Equal, f.other.dot(f.rec.Tag)))
	f.eachMember(r, tag, func(m unionMember) {
		if m.payload == nil {
			f.ret(always)
			return
		}
		f.ret(f.sameMembers(m.payload, m.field))
	}, func() { f.ret(never) })
}
