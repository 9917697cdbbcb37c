package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
)

// words puts the dictionary into every site. It takes a few words at a time, so that a large one does not keep any site waiting.
func (w *sweeper) words() {
	const batch = 16
	all := w.hints.dictionary.words
	if len(all) == 0 {
		return
	}
	sites := w.wordSites()
	for _, places := range [...][]wordPlace{{asWhole, asPrefix}, {asMiddle, asSuffix}} {
		for some := range slices.Chunk(all, batch) {
			few := newDictionary(some)
			for _, site := range sites {
				if w.stopped {
					return
				}
				site(few, places)
			}
		}
	}
}

// wordSites returns, for each site that can hold a word, a function that sends some there.
func (w *sweeper) wordSites() (sites []func(*dictionary, []wordPlace)) {
	w.startPass(tier1)
	for spec := range w.fullBases() {
		var length *choice
		for _, c := range w.mutableChoices() {
			if c.Kind == codec.ChooseLength || c.Kind == codec.ChooseNumber && w.hintFor(c.Field).isLength {
				length = &c
			}
			if c.Kind != codec.ChooseText && c.Kind != codec.ChooseNumber && c.Kind != codec.ChooseFloat {
				continue
			}
			if !w.firstVisit(c.Site) {
				continue
			}
			count := length
			sites = append(sites, func(d *dictionary, places []wordPlace) { w.wordsInChoice(spec, &c, count, d, places) })
		}
		for _, a := range w.atoms(nil) {
			if a.members() != nil && a.integer() != nil && w.firstVisit(a.site) {
				sites = append(sites, func(d *dictionary, _ []wordPlace) { w.wordsInTag(spec, &a, d) })
			}
		}
	}
	return sites
}

func (w *sweeper) wordsInTag(spec valueSpec, a *atom, d *dictionary) {
	w.aim = a.site
	for _, n := range d.numbersFor(a.bounds(), a.integer()) {
		w.sendTampered(spec, a.lie(n))
	}
}

// wordsInChoice sends words as a number or in a text. The length is the last one before it, if there is any.
func (w *sweeper) wordsInChoice(spec valueSpec, c, length *choice, d *dictionary, places []wordPlace) {
	w.aim = c.Site
	if c.Kind != codec.ChooseText {
		for _, n := range d.numbersFor(c.bounds(), c.Type) {
			w.sendRepaired(spec.withPin(c, answer{number: n}))
		}
		return
	}
	for _, word := range d.words {
		for _, place := range places {
			text := place.freeText(word)
			switch {
			case !isCounted(c.Type):
				w.send(plan{spec: spec.withPin(c, answer{text: text, whole: true})})
			case length != nil && slices.Contains(c.Type.Length.Count.Fields, length.Field):
				w.send(plan{spec: spec.withPin(length, answer{number: number(len(text))}).withPin(c, answer{text: text})})
			case len(word) <= int(c.Max.Int64()):
				w.send(plan{spec: spec.withPin(c, answer{text: place.fixedText(word, int(c.Max.Int64()))})})
			}
		}
	}
}
