// Package randomschema writes seeded random schemas for property tests. Each combines the features of the
// language with each other. All of them load, but some of their types have few values that can be encoded.
//
// A schema is grown from a grammar: forms.go has a table of templates for each kind of hole, and randomschema.go
// fills the holes. The declarations that templates name are in library.go, and shrink.go shortens a failing schema.
package randomschema

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Options limit what a schema uses.
type Options struct {
	// ForGo leaves out the forms that `pktool gen go` always refuses. It refuses some instances of the others too.
	ForGo bool
}

// Schema is a random schema. Its components are A, B, C and D.
type Schema struct {
	Source string
	// Types names the structs to try as messages. They may read $from and $channel.
	Types []string
}

// New returns the schema of a seed.
func New(seed uint64, options Options) Schema {
	w := &writer{random: rand.New(rand.NewPCG(seed, 0)), tables: maps.Clone(grammar), nesting: map[string]int{}}
	if options.ForGo {
		w.barred = notInGo
	}
	result := Schema{Source: w.withLibrary(w.expand("schema"))}
	if strings.Contains(result.Source, "unity.") {
		result.Source += "import unity\n"
	}
	for _, message := range w.tables["message"] {
		result.Types = append(result.Types, message.text)
	}
	return result
}

// features is a set of facts about a piece of schema, which decide where it may stand.
type features uint8

const (
	notInGo    features = 1 << iota // gen go refuses it
	notInDelta                      // it has a delta, uses a table, or reads $index or $previous
	outer                           // it reads a field of the struct around it
	expression                      // it has an expression
	notFlat                         // a flat struct, which is only numbers, text and tests of them, does not have it
	varying                         // it is text, a list, an optional or a union
)

// form is one way to write something. Its text may have these holes:
//
//	#x #y #z, #T #U #V   fresh names of fields and of types, each the same throughout the form
//	#1..9                an integer in that range
//	«a|b»                one of the alternatives
//	#name                a form from the table of that name
type form struct {
	text   string
	weight int      // how often it is chosen beside the others of its table; 0 means 1
	has    features // beside those of what fills its holes
	bars   features // what may not fill its holes
	// adds gives later holes more forms to choose from, by table. They have the features that this form turned out to have.
	adds map[string]string
}

// maxNesting is how often a table may be nested in itself before only its first form is chosen.
const maxNesting = 2

var hole = regexp.MustCompile(`#-?[0-9]+\.\.-?[0-9]+|#[a-zA-Z]+|«[^»]*»`)

type writer struct {
	random  *rand.Rand
	tables  map[string][]form
	nesting map[string]int
	names   int
	barred  features
	used    features // by the form that is being written
}

// expand writes a form from a table.
func (w *writer) expand(table string) string {
	f := w.choose(table)
	barred, used, fields := w.barred, w.used, w.fieldsInSight()
	w.barred, w.used = barred|f.bars, f.has
	names := w.freshNames(f.text)

	w.nesting[table]++
	text := w.fill(names.Replace(f.text))
	w.nesting[table]--

	if table == "block" {
		maps.Copy(w.tables, fields)
	}
	for target, added := range f.adds {
		has := w.used &^ outer
		if slices.Contains(fieldTables, target) {
			has |= outer | expression
		}
		w.tables[target] = append(slices.Clip(w.tables[target]), form{text: names.Replace(added), has: has})
	}
	w.barred, w.used = barred, used|w.used
	return text
}

func (w *writer) fieldsInSight() map[string][]form {
	fields := map[string][]form{}
	for _, table := range fieldTables {
		fields[table] = w.tables[table]
	}
	return fields
}

// freshNames returns a replacer for the holes of a form that stand for names.
func (w *writer) freshNames(text string) *strings.Replacer {
	var pairs []string
	for _, name := range []string{"#x", "#y", "#z", "#T", "#U", "#V"} {
		if strings.Contains(text, name) {
			w.names++
			pairs = append(pairs, name, fmt.Sprint(name[1:], w.names))
		}
	}
	return strings.NewReplacer(pairs...)
}

func (w *writer) fill(text string) string {
	return hole.ReplaceAllStringFunc(text, func(found string) string {
		if inside, ok := strings.CutPrefix(found, "«"); ok {
			alternatives := strings.Split(strings.TrimSuffix(inside, "»"), "|")
			return w.fill(alternatives[w.random.IntN(len(alternatives))])
		}
		var low, high int
		if _, err := fmt.Sscanf(found, "#%d..%d", &low, &high); err == nil {
			return strconv.Itoa(low + w.random.IntN(high-low+1))
		}
		return w.expand(found[1:])
	})
}

func (w *writer) choose(table string) form {
	var chosen form
	total := 0
	for _, f := range w.tables[table] {
		if !w.allows(f) {
			continue
		}
		if w.nesting[table] >= maxNesting {
			return f
		}
		weight := max(f.weight, 1)
		total += weight
		if w.random.IntN(total) < weight {
			chosen = f
		}
	}
	if total == 0 {
		panic("randomschema: no form of #" + table + " may stand here")
	}
	return chosen
}

// allows reports whether a form may stand here, and has something to fill each hole that only `adds` supplies.
func (w *writer) allows(f form) bool {
	if f.has&w.barred != 0 {
		return false
	}
	for _, table := range addedTables {
		usable := func(added form) bool { return added.has&(w.barred|f.bars) == 0 }
		if strings.Contains(f.text, "#"+table) && !slices.ContainsFunc(w.tables[table], usable) {
			return false
		}
	}
	return true
}
