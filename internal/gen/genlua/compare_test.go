package genlua_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// compare says how the tree of a message differs from what pktool read.
func compare(message *item, root codec.Node, want *bitio.Error) error {
	var got *bitio.Error
	kind := message.find(".error.kind")
	if kind != nil {
		bit, _ := strconv.Atoi(kind.find(".bit").show)
		got = &bitio.Error{Kind: bitio.Kind(kind.show), Path: kind.find(".path").show, Bit: bit}
		got.Message = kind.find(".message").show
	}
	switch {
	case want == nil && got == nil:
		return compareValue(message.children[0], root, message.pos)
	case want == nil || got == nil || normalized(want) != normalized(got):
		return fmt.Errorf("pktool's error is %s, and the dissector's %s", describe(want), describe(got))
	}
	return nil
}

func describe(err *bitio.Error) string { return fmt.Sprintf("%#v", err) }

func compareInfo(info string, want *bitio.Error) error {
	_, kind, _ := strings.Cut(info, " [error: ")
	if want == nil && kind != "" || want != nil && kind != string(want.Kind)+"]" {
		return fmt.Errorf("pktool's error is %s, and the Info column %q", describe(want), info)
	}
	return nil
}

// ownWords matches what the dissector words in its own way: how compressed data is damaged, and text that is no number.
var ownWords = regexp.MustCompile(`(data is damaged): .*?( \(at bit .*)?$|(no integer for ").*(?:[^ -~]|\\[uU]).*"`)

func normalized(err *bitio.Error) bitio.Error {
	same := *err
	same.Message = printable(ownWords.ReplaceAllString(err.Message, "$1$2$3"))
	return same
}

// printable gives text as PDML has it.
func printable(text string) string {
	var shown strings.Builder
	for _, r := range text {
		switch {
		case r == 0:
			shown.WriteRune('␀')
		case r < ' ' && !strings.ContainsRune("\t\n\r", r) || r == 0x7f:
			fmt.Fprintf(&shown, `\x%x`, r)
		default:
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

var (
	labelName = regexp.MustCompile(`^(?:\[\d+\] )?(.*?)(?::|  \[|$)`)
	labelBits = regexp.MustCompile(`  \[bits? (\d+)(?:-(\d+))?\]$`)
)

func compareValue(got *item, want codec.Node, start int) error {
	if !sameScalar(got, want) {
		return fmt.Errorf("%s is %.200s, but the dissector has %s = %q", want.Path(), want, got, got.show)
	}
	if err := comparePlace(got, want, start); err != nil {
		return err
	}
	if want.Type().Class() != types.NodeClass || want.Null() {
		return nil
	}
	// What else the tree has is hidden in JSON, or belongs to a struct that stands for this value.
	rest, count := got.children, 0
	for child := range want.Items() {
		at := slices.IndexFunc(rest, func(it *item) bool {
			if child.Field().Name == "" {
				return strings.HasPrefix(it.label, fmt.Sprintf("[%d] ", count))
			}
			return labelName.FindStringSubmatch(it.label)[1] == child.Field().Name
		})
		if at < 0 {
			return fmt.Errorf("%s is not under %s", child.Path(), got)
		}
		if err := compareValue(rest[at], child, start); err != nil {
			return err
		}
		rest, count = rest[at+1:], count+1
	}
	for _, extra := range rest {
		if !strings.HasPrefix(extra.label, "_") {
			return fmt.Errorf("%s has no %s", want.Path(), extra)
		}
	}
	return nil
}

// comparePlace checks the bits in a label, and the bytes that are highlighted.
func comparePlace(got *item, want codec.Node, start int) error {
	bits := labelBits.FindStringSubmatch(got.label)
	name := want.Field().Name
	if bits == nil || name == "components" || name == "unknown" { // pktool moves bits between those two
		return nil
	}
	first, _ := strconv.Atoi(bits[1])
	last, _ := strconv.Atoi(bits[2])
	last = max(first, last)
	if first != want.Offset() || last-first+1 != want.Width() {
		return fmt.Errorf("%s has %d bits from bit %d, but the dissector has %s", want.Path(), want.Width(), want.Offset(), got)
	}
	if want.Bytes() == nil && (got.pos-start != first/8 || got.size != last/8-first/8+1) {
		return fmt.Errorf("%s highlights %d bytes from byte %d", got, got.size, got.pos-start)
	}
	return nil
}

func sameScalar(got *item, want codec.Node) bool {
	_, shown, _ := strings.Cut(got.label, ": ")
	shown, _, _ = strings.Cut(shown, "  [")
	t := want.Type()
	switch {
	case want.Null():
		return shown == "null" || want.Field().Type == types.NullType
	case t.Kind == types.Bool:
		return (got.show == "1" || got.show == "True") == want.Bool()
	case t.Kind == types.Enum && t.Member(want.Int()) >= 0:
		return got.show == want.Int().String() && strings.HasPrefix(shown, t.Members[t.Member(want.Int())].Name+" (")
	case t.Class() == types.IntClass:
		return got.show == want.Int().String()
	case t.Class() == types.FloatClass:
		return sameFloat(shown, strings.Trim(want.String(), `"`))
	case t.Kind == types.String || t.Kind == types.CString:
		isUndecoded := t.Encoding == types.Charset && strings.HasSuffix(got.filter, ".bytes")
		return isUndecoded || printable(got.show) == printable(string(want.Bytes()))
	case t.Class() == types.TextClass || t.Kind == types.Bitstring:
		hex := strings.TrimSuffix(strings.ReplaceAll(got.show, ":", ""), "…")
		return hex == fmt.Sprintf("%x", want.Bytes())
	case t.Kind == types.List:
		return got.show == strconv.Itoa(want.Len())
	case t.Kind == types.Union && want.First().Field() != t.Default:
		return got.show == want.Int().String() && strings.HasPrefix(shown, want.First().Field().Name+" (")
	}
	return true
}

func sameFloat(got, want string) bool {
	a, errA := strconv.ParseFloat(got, 64)
	b, errB := strconv.ParseFloat(want, 64)
	return got == want || errA == nil && errB == nil && math.Float64bits(a) == math.Float64bits(b)
}
