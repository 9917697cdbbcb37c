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
	part.bases = slices.DeleteFunc(part.bases, func(base base) bool { return !b.makes(base.recipe, top) })
	for _, path := range s.Only {
		one, _, _ := newFocus(s.Root, []string{path}) // it has been checked
		if !slices.ContainsFunc(part.bases, func(base base) bool { return b.makes(base.recipe, one) }) {
			return fmt.Errorf("--only %s: found no message that has this field. "+
				"It may need --from, --channel, --prelude, or a capture that has it", path)
		}
	}
	part.loops = slices.DeleteFunc(part.loops, func(l loop) bool { return !b.loopsInside(l) })
	part.models = slices.DeleteFunc(slices.Clone(s.models), func(model recipe) bool { return !b.makes(model, top) })
	part.Seeds = slices.DeleteFunc(slices.Clone(s.Seeds), func(seed []byte) bool {
		err := b.decoder.Decode(&b.decoded, s.Root, seed, &s.assumed)
		return err != nil || !top.admits(&b.decoded)
	})
	s.part, s.askedFields = &part, asked
	return nil
}

// narrowed returns the space that cases are made in.
func (s *Space) narrowed() *Space {
	if s.part != nil {
		return s.part
	}
	return s
}

// asked reports whether a run is to test a field.
func (s *Space) asked(f *types.Field) bool { return s.askedFields == nil || s.askedFields[f] }

func (b *builder) makes(r recipe, f *focus) bool { return b.generate(r) && f.admits(&b.value) }

// loopsInside reports whether going round a loop changes only what was asked for.
func (b *builder) loopsInside(l loop) bool {
	last := l.turn[len(l.turn)-1]
	return b.record(l.entry) && slices.ContainsFunc(b.openChoices(), func(c choice) bool { return c.Place == last.place })
}

// openChoices returns a copy of the last recorded choices, without those that the run is not to change.
func (b *builder) openChoices() []choice {
	choices := slices.Clone(b.choices)
	if b.focus == nil {
		return choices
	}
	places := b.focus.places(&b.value)
	return slices.DeleteFunc(choices, func(c choice) bool { return !places[c.Node].open() })
}

// openAtoms drops the atoms of the last message that the run is not to change.
func (b *builder) openAtoms(atoms []atom) []atom {
	if b.focus == nil {
		return atoms
	}
	places := b.focus.places(b.encoder.Trace())
	return slices.DeleteFunc(atoms, func(a atom) bool { return !places[a.node].open() })
}

// confine returns a recipe whose style and chance reach only what the run may change. The rest is plain or full.
func (b *builder) confine(r recipe) recipe {
	ordinary := r.style.text == nil && (r.style.items == 0 || r.style.level == fullStyle.level)
	if b.focus == nil || ordinary && r.chance.odds == 0 {
		return r
	}
	if !b.record(r) {
		return r
	}
	confined := recipe{pins: slices.Clone(r.pins), rules: r.rules}
	if r.style.items > 0 {
		confined.style = fullStyle
	}
	for _, c := range b.openChoices() {
		if c.source == byWhim {
			confined.pins = append(confined.pins, c.asPin())
		}
	}
	return confined
}

// marks returns a function that tells a node's site from the same site on another path, and gives 0 for a node off the paths.
// With no focus it leaves sites as they are.
func (f *focus) marks(v *codec.Value) func(node int, site uint64) uint64 {
	if f == nil {
		return func(_ int, site uint64) uint64 { return site }
	}
	places := f.places(v)
	return func(node int, site uint64) uint64 {
		if places[node] == nil {
			return 0
		}
		return mix(site, places[node].id)
	}
}
