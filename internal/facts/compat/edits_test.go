package compat_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Edits give these names, so that the test can tell a renamed or a grouped field from another field.
const (
	renamed = "Renamed"   // after the old name
	group   = "group"     // begins the name of a field that holds some old ones
	tail    = "addedTail" // the field of a new optional tail, which no old message has
)

// edit changes the text of a random schema. The result may be the same, or no schema.
type edit struct {
	name  string
	apply func(random *rand.Rand, source string) string
}

var (
	protocolLine = regexp.MustCompile(`(?m)^protocol .*$`)
	fewLines     = `(?m)^[xyz]\d+ .*\nif .*\{\n([xyz]\d+ .*\n)+\}\n|^([xyz]\d+ .*\n){1,3}`
	fieldLine    = `(?m)^[xyz]\d+ .*$`
)

// changeOne rewrites one match of a pattern.
func changeOne(pattern string, rewrite func(random *rand.Rand, match string) string) func(*rand.Rand, string) string {
	compiled := regexp.MustCompile(pattern)
	return func(random *rand.Rand, source string) string {
		matches := compiled.FindAllStringIndex(source, -1)
		if matches == nil {
			return source
		}
		at := matches[random.IntN(len(matches))]
		return source[:at[0]] + rewrite(random, source[at[0]:at[1]]) + source[at[1]:]
	}
}

// replace puts one of some templates, as regexp expands them, in the place of one match of a pattern.
func replace(pattern string, templates ...string) func(*rand.Rand, string) string {
	compiled := regexp.MustCompile(pattern)
	return func(random *rand.Rand, source string) string {
		matches := compiled.FindAllStringSubmatchIndex(source, -1)
		if matches == nil {
			return source
		}
		at := matches[random.IntN(len(matches))]
		template := templates[random.IntN(len(templates))]
		return source[:at[0]] + string(compiled.ExpandString(nil, template, source, at)) + source[at[1]:]
	}
}

// exchange puts one of some words in the place of another of them.
func exchange(words ...string) func(*rand.Rand, string) string {
	var patterns []string
	for _, word := range words {
		patterns = append(patterns, regexp.QuoteMeta(strings.ReplaceAll(word, "$$", "$")))
	}
	return replace(strings.Join(patterns, "|"), words...)
}

// nearby calls change with two matches of a pattern that are at most a few apart.
func nearby(pattern string, change func(source string, first, second []int) string) func(*rand.Rand, string) string {
	compiled := regexp.MustCompile(pattern)
	return func(random *rand.Rand, source string) string {
		matches := compiled.FindAllStringIndex(source, -1)
		if len(matches) < 2 {
			return source
		}
		i := random.IntN(len(matches) - 1)
		return change(source, matches[i], matches[min(i+1+random.IntN(5)/2, len(matches)-1)])
	}
}

func swap(source string, a, b []int) string {
	return source[:a[0]] + source[b[0]:b[1]] + source[a[1]:b[0]] + source[a[0]:a[1]] + source[b[1]:]
}

func repeatFirst(source string, a, b []int) string {
	return source[:b[0]] + source[a[0]:a[1]] + source[b[1]:]
}

func swapEverywhere(source string, a, b []int) string {
	first, second := source[a[0]:a[1]], source[b[0]:b[1]]
	return regexp.MustCompile(`\b(`+first+`|`+second+`)\b`).ReplaceAllStringFunc(source, func(name string) string {
		return map[string]string{first: second, second: first}[name]
	})
}

// rename gives a new name to one thing whose name matches a pattern.
func rename(pattern string) func(*rand.Rand, string) string {
	compiled := regexp.MustCompile(`\b(` + pattern + `)\b`)
	return func(random *rand.Rand, source string) string {
		names := compiled.FindAllString(source, -1)
		if names == nil {
			return source
		}
		name := names[random.IntN(len(names))]
		return regexp.MustCompile(`\b`+name+`\b`).ReplaceAllString(source, name+renamed)
	}
}

// grouping moves a few lines into a struct of their own, which change may then alter.
func grouping(change func(lines []string)) func(*rand.Rand, string) string {
	return func(random *rand.Rand, source string) string {
		var lines []string
		id := random.IntN(1 << 30)
		source = changeOne(fewLines, func(_ *rand.Rand, match string) string {
			lines = strings.Split(strings.TrimSpace(match), "\n")
			return fmt.Sprintf("%s%d Group%[2]d\n", group, id)
		})(random, source)
		change(lines)
		return fmt.Sprintf("%sstruct Group%d {\n%s\n}\n", source, id, strings.Join(lines, "\n"))
	}
}

func nudge(random *rand.Rand, digits string) string {
	n, _ := strconv.Atoi(strings.TrimLeft(digits, "uif")) // one too long to parse becomes a small one
	return strings.TrimRight(digits, "0123456789") + strconv.Itoa(max(n+[]int{-1, 1, 1, 2}[random.IntN(4)], 0))
}

// safeEdits never break the wire, and compat must say so.
var safeEdits = []edit{
	{"rename a field", rename(`[xyz]\d+|big|count|seq`)},
	{"rename a member", rename(`none|one|two|low|top|first|nothing`)},
	{"rename a table", rename(`Numbers|Pairs|Headers|V\d+`)},
	{"rename a type that others use", rename(`Size|Header|Given`)},
	{"add a local field", replace(fieldLine, "$0\naddedLocal u8 @local")},
	{"add a let", replace(`(?m)^([xyz]\d+) (u[1-9]|i[2-9]|int\(-2, 9\))$`,
		"$0\nlet added = $1 * 3 + 1", "$0\nif $1 > 1 { let added = 7 / 2 }")},
	{"add an enum's last member", replace(`high = 12, top`, "$0, added")},
	{"add a component", replace(`\z`, "component zz = 300 u8\n")},
	{"rename a func or a constant list", rename(`mixed|doubled|Widths|Words|ShortCodes|ByteCodes`)},
	{"rename a field that is computed both ways", rename(`v|_raw|_short|_a|_old|_slot|last|_last|other`)},
	{"give a symbol a code", replace(`"010", "", `, `"010", "01101", `)},
	{"merge an entity", replace(`(?m)^(struct T\d+) \{`, "$1 @merge {")},
	{"change the port", replace(`port \d+`, "port 9")},
}

var edits = slices.Concat(safeEdits, []edit{
	{"change a width", changeOne(`\b[ui]\d+\b`, nudge)},
	{"change a number", changeOne(`\b\d+\b`, nudge)},
	{"change a range", changeOne(`, -?\d+\)`, func(random *rand.Rand, match string) string {
		return regexp.MustCompile(`\d+`).ReplaceAllStringFunc(match, func(digits string) string { return nudge(random, digits) })
	})},
	{"widen a range", replace(`int\((-2|-9|0), (9|40|4)\)`, "int($1, ${2} + 1)", "int($1, ${2} + 3)")},
	{"change a number's form", exchange("u16be", "u16le", "u16", "i16be", "f16", "svarint", "varint", "f32be", "f32", "u32")},
	{"exchange an enum and its integer", replace(`\b(Size|Sparse|u2|i5|u3|Open)\b`, "Size", "u2", "Sparse", "i5", "u3", "Open")},
	{"change a wrapper", exchange("sized<", "sized_bits<", "reversed<", "zlib<", "lz4<", "optional<", "delta<", "Flagged<")},
	{"change a text's form", exchange("utf16", "latin1", "bytes(", "string(", "bitstring(", "(ids)", "(names)")},
	{"use another type", nearby(`\b[TU]\d+\b`, repeatFirst)},
	{"remove a statement", replace(`(?m)^[^{}\n]+\n`, "")},
	{"add a field", replace(fieldLine, "$0\nadded u1", "$0\nadded int(3, 3)", "$0\n_ u8", "$0\nalign", "$0\npad(2)")},
	{"swap statements", nearby(`(?m)^[^{}\n]+$`, swap)},
	{"swap a let and a store", replace(`(?m)^(let .*)\n((?:.* Header\n)?store .*)$`, "$2\n$1")},
	{"swap the names of fields", nearby(`\b[xyz]\d+\b`, swapEverywhere)},
	{"swap the names of fields where they are declared", nearby(`(?m)^[xyz]\d+\b`, swap)},
	{"read another field", nearby(`\b[xyz]\d+\b`, repeatFirst)},
	{"swap branches", replace(`\{\n([^{}]*)\} else \{\n([^{}]*)\}`, "{\n$2} else {\n$1}")},
	{"swap cases", nearby(`(?m)^(case .*|default):$`, swap)},
	{"split a case", replace(`case (\S+), (\S+):\n((?:[xyz]\d+ .*\n)+)\n`, "case $1:\n${3}case $2:\n$3")},
	{"add a case", replace(`(?m)^case one:|^case 0:`, "case 3:\nadded u3\n$0", "case 3:\n$0")},
	{"swap members", nearby(`\b(none|one|two|low|high|top|number|nothing)\b`, swap)},
	{"add a member", replace(`(?m)^(union \w+ \w+ \{)( ?)`, "$1 added = 3;$2", "$1 added u1 = 6;$2")},
	{"add a first member", replace(`\{ (low = -9|first = 3)`, "{ added = -10, $1", "{ added = 0, $1")},
	{"remove a member", replace(`, top|, two|; nothing = 4|\nempty`, "")},
	{"add a tail", replace(`(?m)^\}|\b \}$`, "\nif more { addedTail u8 }\n}")},
	{"add a tail in the middle", replace(fieldLine,
		"$0\nif more { addedTail u8 }", "$0\nif more { addedTail u8 } else { check 1 > 2 }")},
	{"use reserved bits", replace(`(?m)^_(x\d+)? (u3|u2|Size|Sparse|int\(-3, 4\)|bytes\(2\))$`,
		"added $2", "added bool\n_ u2", "added bool\n_ u1", "added u3 = 1",
		"added int(-3, 4) = 0", "added Sparse\n_ u11", "added Size")},
	{"hide a field", replace(`(?m)^([xyz]\d+) `, "_ ", "_$1 ")},
	{"show a field", replace(`(?m)^_([xyz]\d+) `, "$1 ")},
	{"drop a constant or a derived value", replace(`(?m)^(_?\w* \w+) = .*$`, "$1")},
	{"add a constant", replace(`(?m)^[xyz]\d+ u\d+$`, "$0 = 1")},
	{"change an operator", exchange(" + ", " - ", " * ", " & ", " | ", " / ")},
	{"change a comparison", exchange(" == ", " != ", " < ", " > ", " >= ", " && ", " || ")},
	{"change a function", exchange("size(", "bits(", "len(", "crc32(", "crc32c(", "xxh32(", "min(", "max(", "offset(")},
	{"change what a message knows", exchange("client", "server", "$$index", "$$channel", "true", "false")},
	{"change a run", replace(`\.\.z\d+|\.\.\)`, "..", "..)")},
	{"add a check", replace(`(?m)^([xyz]\d+) [ui]\d+$`, "$0\ncheck $1 != 1")},
	{"add a let that may fail", replace(`(?m)^([xyz]\d+) .*$`,
		"$0\nlet added = 6 / $1", "$0\nlet added = $1 * $1", "$0\nlet added = $1",
		"$0\nlet added = $1.count + 1", "$0\nlet added = $1 << $1",
		"$0\nlet added = $1.number", "$0\nlet added = len($1)", "$0\nlet added = u8($1)", "$0\nlet added = ($1 ?? 0) - 1",
		"$0\nif $1 % $1 > 0 { let added = 1 }", "$0\nlet added = size($1)", "$0\nlet added = $1[0]")},
	{"add a let after a branch", replace(`(?m)^([xyz]\d+) .*\n\}\n`, "${0}let added = $1\n")},
	{"use another table", exchange("Numbers[", "Last<u4>[", "Pairs[")},
	{"add a store", replace(`(?m)^([xyz]\d+) u2$`, "$0\nstore Numbers[$1] = 9", "$0\ndelete Numbers[$1]")},
	{"change a table's types", replace(`(?m)^(table \w+) \[\w+`, "$1 [u1", "$1 [u8")},
	{"change a table's scope", replace(`(?m)^(table [^@\n]*)(@\w+)?$`, "$1", "$1 @connection", "$1 @capture")},
	{"change a baseline", replace(`from (\w+)\[base\]`, "from $1[seq]", "")},
	{"change an argument", replace(`(Counted|Given|Countdown)\((\w+)\)`, "$1($2 + 1)", "$1(1)")},
	{"remove an attribute", replace(` @(clamp|key|omit|recover|open|local|bytespan\(2\))`, "")},
	{"add an attribute", replace(fieldLine, "$0 @clamp", "$0 @key", "$0 @local", "$0 @recover")},
	{"move a key", replace(`id u2 @key; value u3`, "id u2; value u3 @key")},
	{"stand for no field", replace(`(?m)^(struct \w+) = \w+`, "$1")},
	{"change the bit order", replace(`\A(bits msb\n)?`, "", "bits msb\n")},
	{"swap the senders", replace(`client (\w+); server (\w+)`, "client $2; server $1")},
	{"change a component", replace(`component ([ACD]) `,
		"component $1 = 90 ", "component ${1}"+renamed+" ", "component A0 {}\n$0")},
	{"change a @write", replace(`@write\(v < 256\)|@write\(u32\(v\)\)|@write\(id - 1\)|@write\(len\(y\d+\)\)|@write\(v - old\)`,
		"@write(v < 100)", "@write(v + 1)", "@write(1)", "")},
	{"change a let's type", replace(`(?m)\blet (\w+) (?:[uif]\d+ |int\(1, \d+\) )?=`,
		"let $1 =", "let $1 u8 =", "let $1 i64 =", "let $1 u2 =", "let $1 f32 =", "let $1 Size =")},
	{"add a let with a type", replace(`(?m)^([xyz]\d+) [uif]\d+$`,
		"$0\nlet added u4 = $1", "$0\nlet added i64 = $1 > 2 ? $1 : 0", "$0\nlet _added Size = $1", "$0\nlet added f32 = $1")},
	{"swap the sides of a choice", replace(`\? ([^?:\n]+) : ([^?:()\n]+)`, "? $2 : $1")},
	{"change a code", replace(`"[01]+"`, `""`, `"01101"`, `"0111"`)},
	{"change a constant list", replace(`9, 13\]|"bc"\]`, "9, 12]", "9, 13, 1]", `"bc", "def"]`, `"b"]`)},
	{"change a func", replace(`a \* 2|\^ b`, "a * 3", "+ b")},
	{"use another integer struct", exchange("VarInt", "Small", "Count ", "SignBit", "Cell", "Changed(", "Added(")},
	{"change a calculation", exchange("round(", "floor(", "sqrt(", "f32(", "f16(",
		"bitlen(", "popcount(", "f32bits(", "f64bits(")},
	{"change a sum", exchange("bytesum(", "fnv1a32(", "0x1021", "0x8005", "0xffff", ".value)", ".id)")},
	{"change an encoding", exchange(`"shift_jis"`, `"euc-kr"`, `"windows-1251"`, "latin1", "padded(", "string(")},
	{"change a layer", exchange("deflate<", "gzip<", "zstd<", "]Symbol", "]u8", "]u9", "]Small")},
	{"add a default member", replace(`(?m)^(union \w+ \w+ \{)( ?)`, "$1 added u2 = default;$2")},
	{"change a default member", replace(` = default`, "", " = 5", " = default; added = 5")},
	{"change a last mark", replace(`\blast bool\b`,
		"added bool; last bool", "added bool; let last = !added", "added bool; let last = added")},
	{"change a copy", replace(`= Snaps\[base\]|= \{\}|store \$world = Snaps\[tick\]`, "= {}", "= Snaps[tick]", "")},
	{"group fields", grouping(func([]string) {})},
	{"group fields in another order", grouping(slices.Reverse)},
})
