package cfamily

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/schema/types"
)

// alphabets are those whose letters every compiler takes in a name.
var alphabets = []*unicode.RangeTable{unicode.Cyrillic, unicode.Han, unicode.Hiragana, unicode.Katakana}

// words splits any text into the words of a name, of which the first begins with a letter that has two cases.
// Other letters than those of Western Europe and of [alphabets] are spelled as their code points.
func words(text string) []string {
	var spelled strings.Builder
	for _, r := range text {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			spelled.WriteByte(' ')
		case r < utf8.RuneSelf, r >= 'À' && r <= 'ž', r <= '龥' && unicode.In(r, alphabets...):
			spelled.WriteRune(r)
		default:
			fmt.Fprintf(&spelled, " u%04x ", r)
		}
	}
	parts := strings.Fields(spelled.String())
	first, _ := utf8.DecodeRuneInString(strings.Join(parts, ""))
	if unicode.ToUpper(first) == unicode.ToLower(first) {
		return append([]string{"x"}, parts...)
	}
	return parts
}

// pascal makes player_id PlayerId, and List<u8> ListU8. A word in capitals loses them, since it may be a macro.
func pascal(text string) string {
	var name strings.Builder
	for _, word := range words(text) {
		first, size := utf8.DecodeRuneInString(word)
		if word == strings.ToUpper(word) {
			word = word[:size] + strings.ToLower(word[size:])
		}
		name.WriteString(string(unicode.ToUpper(first)) + word[size:])
	}
	return name.String()
}

func camel(text string) string {
	name := pascal(text)
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToLower(first)) + name[size:]
}

var humps = regexp.MustCompile(`([\p{Ll}0-9])(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll})`)

func snake(text string) string {
	return strings.ToLower(humps.ReplaceAllString(strings.Join(words(text), "_"), "${1}${3}_${2}${4}"))
}

var identifier = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

func (s *syntax) isNamespace(name string) bool {
	isBad := func(part string) bool { return !identifier.MatchString(part) || slices.Contains(s.reserved, part) }
	return !slices.ContainsFunc(strings.Split(name, s.separator), isBad)
}

// unreserved returns a name, with an underscore after it if it is a keyword.
func (s *syntax) unreserved(name string) string {
	if slices.Contains(s.reserved, name) {
		return name + "_"
	}
	return name
}

// naming holds the names of the things in a program. Of two that would have the same, the later one gets a number.
type naming struct {
	globals gen.Namespace
	locals  map[string]bool // of any function, which a global must not be hidden by

	types     map[*code.Record]string
	aliases   map[*code.Alias]string
	tags      map[*code.Record]string   // the type of a union's tag
	enumerals map[*code.Record][]string // an enum's members or a union's tags; "" for a default member
	members   map[*code.Member]string

	tables     map[*code.Table]string
	tableTypes map[types.Scope]string
	sharedAs   map[types.Scope]string // the members of the tables that lead to the shared ones
}

func (p *printer) global(name string) string {
	for {
		free := p.globals.Claim(name)
		if !p.locals[free] {
			return free
		}
	}
}

// local returns a name for a variable, among those of one function.
func (p *printer) local(taken gen.Namespace, name string) string {
	for {
		free := taken.Claim(p.unreserved(p.localName(name)))
		if p.globals[free] == 0 {
			p.locals[free] = true
			return free
		}
	}
}

// nameTypes names the types that were asked for first, so that they give way to no other.
func (p *printer) nameTypes() {
	p.naming = naming{
		globals: gen.NewNamespace(p.ownTypes...), locals: map[string]bool{},
		types: map[*code.Record]string{}, aliases: map[*code.Alias]string{}, tags: map[*code.Record]string{},
		enumerals: map[*code.Record][]string{}, members: map[*code.Member]string{},
	}
	for _, name := range jobNames {
		p.globals.Claim(p.functionName(name))
	}
	for _, d := range p.Wanted {
		if d.Alias != nil {
			p.aliases[d.Alias] = p.global(pascal(d.Alias.Name))
		} else {
			p.nameType(d.Record)
		}
	}
	for _, rec := range p.records {
		p.nameType(rec)
	}
	for _, rec := range p.records {
		p.nameMembers(rec)
	}
	p.nameTables()
}

func (p *printer) nameType(rec *code.Record) {
	if p.types[rec] == "" {
		p.types[rec] = p.global(pascal(rec.Name))
	}
}

// inherited are the members that every C# struct has.
var inherited = []string{"Equals", "Finalize", "GetHashCode", "GetType", "MemberwiseClone", "ReferenceEquals", "ToString"}

func (p *printer) nameMembers(rec *code.Record) {
	taken := gen.NewNamespace(append(inherited, p.types[rec])...)
	for _, m := range rec.Members {
		name := m.Name
		if m.Hidden {
			name = "hidden " + name
		} else if p.memberName(name) == p.types[rec] { // which C# does not allow
			name += " value"
		}
		p.members[m] = taken.Claim(p.unreserved(p.memberName(name)))
	}
	if rec.Tag != nil {
		p.tags[rec] = p.global(p.types[rec] + pascal(rec.Tag.Name))
	}
	if rec.Type == nil {
		return
	}
	taken = gen.Namespace{}
	for i, m := range rec.Type.Members {
		name := ""
		if rec.Type.Default == nil || rec.Type.Default.Slot != i {
			name = taken.Claim(pascal(m.Name))
		}
		p.enumerals[rec] = append(p.enumerals[rec], name)
	}
}
