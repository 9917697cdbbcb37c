package gengo

import (
	"go/token"
	gotypes "go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/schema/types"
)

var initialisms = []string{"CRC", "HP", "ID", "IP", "RPC", "UDP", "URL", "UUID"}

// exported makes an exported Go identifier of any text: player_id is PlayerID, and List<u8> is ListU8.
func exported(text string) string {
	var name strings.Builder
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if slices.Contains(initialisms, strings.ToUpper(word)) {
			word = strings.ToUpper(word)
		}
		first, size := utf8.DecodeRuneInString(word)
		name.WriteString(string(unicode.ToUpper(first)) + word[size:])
	}
	if !token.IsExported(name.String()) {
		return "X" + name.String()
	}
	return name.String()
}

// unexported is [exported] with its leading capitals in lower case. It may be a keyword.
func unexported(text string) string {
	name := []rune(exported(text))
	for i := 0; i < len(name) && unicode.IsUpper(name[i]) && (i == 0 || i+1 == len(name) || !unicode.IsLower(name[i+1])); i++ {
		name[i] = unicode.ToLower(name[i])
	}
	return string(name)
}

// naming gives the things in a program their names in Go.
// Of two that would have the same, the one that is asked for later gets a number.
type naming struct {
	globals gen.Namespace
	locals  map[string]bool // of any function, which a global must not be hidden by
	aliases map[*code.Alias]string
	records map[*code.Record]*recordNames
	members map[*code.Member]string
}

type recordNames struct {
	name      string
	detailed  bool
	tag       string   // the type of a union's tag
	constants []string // of an enum's members or a union's tags; "" for a default member
	functions map[plan.Job]string
}

func newNaming(program *code.Program) naming {
	n := naming{globals: gen.NewNamespace("Tables", "RegisterComponents", "components"), locals: map[string]bool{}}
	n.aliases, n.records, n.members = map[*code.Alias]string{}, map[*code.Record]*recordNames{}, map[*code.Member]string{}
	for _, h := range helpers() {
		n.globals.Claim(h.name)
	}
	for _, d := range program.Wanted {
		if d.Alias != nil {
			n.aliases[d.Alias] = n.global(exported(d.Alias.Name))
		} else {
			n.named(d.Record)
		}
	}
	return n
}

func (n *naming) global(name string) string {
	for {
		free := n.globals.Claim(name)
		if !n.locals[free] {
			return free
		}
	}
}

// local returns a name for a variable, among those of one function.
func (n *naming) local(taken gen.Namespace, name string) string {
	for {
		free := taken.Claim(unexported(name))
		reserved := token.IsKeyword(free) || gotypes.Universe.Lookup(free) != nil || packages[free] != ""
		if !reserved && free != "r" && free != "w" && n.globals[free] == 0 {
			n.locals[free] = true
			return free
		}
	}
}

func (n *naming) named(rec *code.Record) *recordNames {
	if n.records[rec] != nil {
		return n.records[rec]
	}
	n.records[rec] = &recordNames{functions: map[plan.Job]string{}}
	if rec.Internal {
		n.records[rec].name = n.global(unexported(rec.Name))
	} else if !rec.Bare {
		n.records[rec].name = n.global(exported(rec.Name))
	}
	return n.records[rec]
}

var methodNames = map[plan.Job]string{
	plan.Write: "Encode", plan.Read: "Decode", plan.Compare: "Equal",
	plan.WriteChange: "WriteChange", plan.ReadChange: "ReadChange",
}

// detailed is named with the record's constants and members too.
func (n *naming) detailed(rec *code.Record) *recordNames {
	names := n.named(rec)
	if names.detailed {
		return names
	}
	names.detailed = true
	for i, m := range constantsOf(rec) {
		constant := ""
		if rec.Type.Default == nil || rec.Type.Default.Slot != i {
			constant = n.global(names.name + exported(m.Name))
		}
		names.constants = append(names.constants, constant)
	}
	if rec.Tag != nil {
		names.tag = n.global(names.name + "Tag")
	}
	fields := gen.NewNamespace("Codec", "CopyFrom", "Decode", "Encode", "Equal", "ReadChange", "Reset", "WriteChange")
	for _, m := range rec.Members {
		if m.Hidden {
			n.members[m] = fields.Claim("hidden" + exported(m.Name))
		} else {
			n.members[m] = fields.Claim(exported(m.Name))
		}
	}
	return names
}

func constantsOf(rec *code.Record) []types.Member {
	if rec.Type == nil {
		return nil
	}
	return rec.Type.Members
}

func (n *naming) member(rec *code.Record, m *code.Member) string {
	n.detailed(rec)
	return n.members[m]
}

// function returns the name of a record's method, which is exported unless it needs more than a value.
// A bare record has functions in place of methods.
func (n *naming) function(rec *code.Record, job plan.Job) string {
	name := methodNames[job]
	known := n.named(rec).functions
	switch {
	case rec.Bare && known[job] == "":
		known[job] = n.global(unexported(name) + exported(rec.Name))
		return known[job]
	case rec.Bare:
		return known[job]
	case rec.StandsAlone:
		return name
	}
	return unexported(name)
}

// WantedNames returns the Go names of the types that were asked for.
func WantedNames(program *code.Program) (names []string) {
	n := newNaming(program)
	for _, d := range program.Wanted {
		if d.Alias != nil {
			names = append(names, n.aliases[d.Alias])
		} else {
			names = append(names, n.named(d.Record).name)
		}
	}
	return names
}
