package cases

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// narrow makes the space of the messages that have one of the fields of s.Only.
// It has a survey of its own, since the first one reaches a type in only a few of the places that have it.
func (s *Space) narrow() error {
	top, asked, err := newFocus(s.Root, s.Only)
	if err != nil {
		return err
	}
	part := *s
	part.focus = top
	part.bases, part.loops = nil, nil
	if err := part.survey(s.bases); err != nil {
		return err
	}
	b := part.newBuilder()
	part.bases = slices.DeleteFunc(part.bases, func(base base) bool { return !b.reachesFocus(base.spec, top) })
	for _, path := range s.Only {
		one, _, _ := newFocus(s.Root, []string{path}) // it has been checked
		if !slices.ContainsFunc(part.bases, func(base base) bool { return b.reachesFocus(base.spec, one) }) {
			return fmt.Errorf("--only %s: found no message that has this field. "+
				"It may need --from, --channel, --prelude, or a capture that has it", path)
		}
	}
	part.loops = slices.DeleteFunc(part.loops, func(l loop) bool { return !b.loopsInside(l) })
	part.models = slices.DeleteFunc(slices.Clone(s.models), func(model valueSpec) bool { return !b.reachesFocus(model, top) })
	part.Seeds = slices.DeleteFunc(slices.Clone(s.Seeds), func(seed []byte) bool {
		err := b.decoder.Decode(&b.decoded, s.Root, seed, &s.assumed)
		return err != nil || !top.matches(&b.decoded)
	})
	s.only = &part
	s.askedFields = asked
	return nil
}

// narrowed returns the space that cases are made in.
func (s *Space) narrowed() *Space {
	if s.only != nil {
		return s.only
	}
	return s
}

// isAsked reports whether a run is to test a field.
func (s *Space) isAsked(f *types.Field) bool { return s.askedFields == nil || s.askedFields[f] }

// reachesFocus generates a value, and reports whether it has one of the fields that a focus asks for.
func (b *builder) reachesFocus(spec valueSpec, f *focus) bool {
	return b.generate(spec) && f.matches(&b.value)
}

// loopsInside reports whether going round a loop changes only what was asked for.
func (b *builder) loopsInside(l loop) bool {
	last := l.cycle[len(l.cycle)-1]
	if !b.buildRecorded(l.entry) {
		return false
	}
	return slices.ContainsFunc(b.mutableChoices(), func(c choice) bool { return c.Place == last.place })
}

// mutableChoices returns a copy of the last recorded choices, without those that the run is not to change.
func (b *builder) mutableChoices() []choice {
	choices := slices.Clone(b.choices)
	if b.focus == nil {
		return choices
	}
	places := b.focus.byNode(&b.value)
	return slices.DeleteFunc(choices, func(c choice) bool { return !places[c.Node].mutable() })
}

// mutableAtoms drops the atoms of the last message that the run is not to change.
func (b *builder) mutableAtoms(atoms []atom) []atom {
	if b.focus == nil {
		return atoms
	}
	places := b.focus.byNode(b.encoder.Trace())
	return slices.DeleteFunc(atoms, func(a atom) bool { return !places[a.node].mutable() })
}

// confine returns a spec whose style and randomness reach only what the run may change. The rest is plain or full.
func (b *builder) confine(spec valueSpec) valueSpec {
	ordinary := spec.style.text == nil && (spec.style.items == 0 || spec.style.level == fullStyle.level)
	if b.focus == nil || ordinary && spec.random.odds == 0 {
		return spec
	}
	if !b.buildRecorded(spec) {
		return spec
	}
	confined := valueSpec{pins: slices.Clone(spec.pins), rules: spec.rules}
	if spec.style.items > 0 {
		confined.style = fullStyle
	}
	for _, c := range b.mutableChoices() {
		if c.source == byVariation {
			confined.pins = append(confined.pins, c.asPin())
		}
	}
	return confined
}

// siteQualifier returns a function that mixes a node's path into its site, so that one site on two paths counts twice.
// That gives 0 for a node off the paths. With no focus it leaves sites as they are.
func (f *focus) siteQualifier(v *codec.Value) func(node int, site uint64) uint64 {
	if f == nil {
		return func(_ int, site uint64) uint64 { return site }
	}
	places := f.byNode(v)
	return func(node int, site uint64) uint64 {
		if places[node] == nil {
			return 0
		}
		return mix(site, places[node].id)
	}
}
