package cases

import (
	"bytes"

	"github.com/pktool/pktool/schema/codec"
)

// marks are the characters after which a parser may expect more. The likeliest come first.
const marks = "%\\\"'{<&$^[(#@:/.,;=|*?!+-_~`>}]) \t\r\n"

// endingIn returns a pattern that fills a text with letters, and ends it with a mark.
func endingIn(mark byte) []byte { return append(bytes.Repeat(plainText, 1023), mark) }

// endings ends each string with each mark. The second tier has bytes too, the mark alone, and the longest text.
func (w *sweeper) endings(r recipe) {
	choices := w.openChoices()
	for i := range choices {
		c := &choices[i]
		if c.Kind != codec.ChooseText || c.isEmptyText() || w.tier == first && !isString(c.Type) {
			continue
		}
		if !w.isNew(c.Site) {
			continue
		}
		bases := []recipe{r}
		if w.tier == second && i > 0 && choices[i-1].Kind == codec.ChooseLength {
			length := &choices[i-1]
			for _, n := range [...]int{1, 255} {
				bases = append(bases, r.with(length, answer{number: number(n).Clamp(length.Min, length.Max)}))
			}
		}
		for _, base := range bases {
			for _, mark := range []byte(marks) {
				w.send(plan{recipe: base.with(c, answer{text: endingIn(mark)})})
			}
		}
	}
}
