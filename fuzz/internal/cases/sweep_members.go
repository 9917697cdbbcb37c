package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// members takes each member of an enum, and gives the fields near it their special values. The second tier has unions too.
func (w *sweeper) members(spec valueSpec) {
	most := 16
	if w.tier == tier2 {
		most = 256
	}
	for _, c := range w.mutableChoices() {
		if c.Kind != codec.ChooseMember || c.Type.Kind == types.Union && w.tier == tier1 {
			continue
		}
		if !w.firstVisit(c.Site) {
			continue
		}
		for i := 0; i <= int(c.Max.Int64()) && i < most && !w.stopped; i++ {
			member, violations := w.repair(spec.withPin(&c, answer{number: number(i)}), repairTries/8)
			if violations < buildFailed {
				w.siblings(member, &c)
			}
		}
	}
}

// siblings gives the choices around a member, in the last recorded spec, their special values.
func (w *sweeper) siblings(spec valueSpec, member *choice) {
	end := member.Node + w.value.At(member.Node).Descendants()
	choices := slices.DeleteFunc(w.mutableChoices(), func(c choice) bool { return c.Node > member.Node && c.Node <= end })
	choices = distinctSettings(choices)
	at := slices.IndexFunc(choices, func(c choice) bool { return c.Setting == member.Setting })
	if at < 0 {
		return
	}
	near := 2 * pairDistance[w.tier] // a text takes two choices
	for _, c := range choices[max(at-near, 0):min(at+near+1, len(choices))] {
		if c.Place == member.Place {
			continue
		}
		w.aim = c.Site
		for _, a := range w.specials(&c) {
			w.send(plan{spec: spec.withPin(&c, a)})
		}
	}
}

// specials returns the few answers to a choice that most often matter.
func (w *sweeper) specials(c *choice) (answers []answer) {
	const most, longest = 16, 1024
	var numbers []types.Int
	hint := w.hintFor(c.Field)
	switch c.Kind {
	case codec.ChooseText:
		for _, text := range worstTexts {
			answers = append(answers, answer{text: text})
		}
	case codec.ChooseNumber:
		numbers = numberTiers(c, hint)[tier1]
	case codec.ChooseFloat:
		numbers, _ = specialFloats(c.Type.Width)
	case codec.ChooseLength:
		numbers = lengthTiers(c, hint)[tier1]
		numbers = slices.DeleteFunc(numbers, func(n types.Int) bool { return n.Compare(number(longest)) > 0 })
	default:
		for i := range min(int(c.Max.Int64()), most-1) {
			numbers = append(numbers, number(i))
		}
		numbers = append(numbers, c.Max)
	}
	for _, n := range numbers[:min(len(numbers), most)] {
		answers = append(answers, answer{number: n})
	}
	return answers
}
