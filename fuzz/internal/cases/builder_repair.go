package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// buildFailed is the count of violations for a spec that gives no message at all. It is worse than any real count.
const buildFailed = 1 << 20

// countViolations records a spec, and measures how far its message is from valid: 2 for each rule of the schema
// that it breaks, and 1 more if it does not decode.
func (b *builder) countViolations(spec valueSpec) int {
	b.keepSmall = true
	built := b.buildRecorded(spec)
	b.keepSmall = false
	if !built {
		return buildFailed
	}
	violations := 2 * b.encoder.Breaches()
	if b.decode() != nil {
		violations++
	}
	return violations
}

// repair adds rules to a spec until its message is valid, for at most some tries, and returns it with the violations
// that are left. It is a hill climb that mostly changes the fields that expressions read. The result is the last recorded spec.
func (b *builder) repair(spec valueSpec, tries int) (valueSpec, int) {
	violations := b.countViolations(spec)
	if violations == 0 {
		return spec, 0
	}
	given := len(spec.rules) // these rules stay as they are
	rng := prng(len(spec.pins))
	conditions, others := b.unpinnedChoices()
	size := b.value.Len()
	budget := b.work + 256*tries
	for ; violations > 0 && tries > 0 && b.work < budget && len(conditions)+len(others) > 0; tries-- {
		from := conditions
		if len(from) == 0 || len(others) > 0 && rng.oneIn(8) {
			from = others
		}
		c := pick(&rng, from)
		other := pick(&rng, from).number
		attempt := rule{site: c.Site, answer: b.otherAnswer(&rng, &c, other)}
		added := slices.DeleteFunc(slices.Clone(spec.rules[given:]), func(old rule) bool { return old.site == c.Site })
		next := spec
		next.rules = slices.Concat(spec.rules[:given], added, []rule{attempt})
		now := b.countViolations(next)
		if now < violations || now == violations && now < buildFailed && b.value.Len() <= size+16 {
			if now < violations {
				size = b.value.Len()
			}
			spec, violations = next, now
			conditions, others = b.unpinnedChoices()
		}
	}
	// Drop the added rules that turned out not to help.
	for i := len(spec.rules) - 1; i >= given; i-- {
		fewer := spec
		fewer.rules = slices.Delete(slices.Clone(spec.rules), i, i+1)
		if b.countViolations(fewer) <= violations {
			spec = fewer
		}
	}
	return spec, b.countViolations(spec)
}

// unpinnedChoices returns the last recorded choices that no pin holds: those that a branch or a check reads, and the rest.
func (b *builder) unpinnedChoices() (conditions, others []choice) {
	for _, c := range b.choices[:min(len(b.choices), mostPins)] {
		switch {
		case c.source == byPin:
		case b.hintFor(c.Field).inCondition:
			conditions = append(conditions, c)
		case c.Kind != codec.ChooseText:
			others = append(others, c)
		}
	}
	return conditions, others
}

// otherAnswer returns another answer that might satisfy a check, which may compare the field with other or with the last pin.
func (b *builder) otherAnswer(rng *prng, c *choice, other types.Int) answer {
	hint := b.hintFor(c.Field)
	pins := b.spec.pins
	if len(pins) > 0 && rng.oneIn(2) {
		other = pins[len(pins)-1].number
	}
	switch c.Kind {
	case codec.ChooseText:
		return randomText(rng, c, hint, false)
	case codec.ChooseFloat:
		return answer{number: randomFloat(rng, c.Type.Width, hint, false)}
	case codec.ChooseLength:
		most := pick(rng, []int{2, 4, 16, 1024})
		return answer{number: randomNumber(rng, intRange{c.Min, number(most).Clamp(c.Min, c.Max)}, hint, other, false)}
	}
	return answer{number: randomNumber(rng, c.bounds(), hint, other, false)}
}
