package codec_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/randomvalue"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

var listIndex = regexp.MustCompile(`\[[0-9]+\]`)

func (s *subject) pick(choices ...string) string { return choices[s.random.IntN(len(choices))] }

// condition asks about some node of the messages, with its own value as the constant, so that it often holds and often does not.
// It may not pass the checker, as when it names a hidden field.
func (s *subject) condition(values []*codec.Value) string {
	value := values[s.random.IntN(len(values))]
	n := value.At(s.random.IntN(value.Len()))
	indexed := n.Path()
	path := listIndex.ReplaceAllString(indexed, "")
	operator := s.pick(" == ", " != ", " < ", " <= ", " > ", " >= ")
	test := operator + n.String()
	switch {
	case n.Type().Kind == types.List:
		return "len(" + s.pick(path, indexed) + ")" + operator + strconv.Itoa(n.Len())
	case n.Type().Class() == types.NodeClass || s.random.IntN(10) == 0:
		return s.pick("present("+path+")", path, "bits("+path+")"+operator+strconv.Itoa(n.Width()))
	case n.Type().Class() == types.BoolClass:
		test = s.pick("", " == false")
	case n.Type().Class() == types.TextClass:
		test = s.pick(" == ", " != ") + n.String()
	}
	list, inner, found := strings.Cut(listIndex.ReplaceAllString(indexed, "[]"), "[].")
	if found && s.random.IntN(2) == 0 {
		test += s.pick("", "", " && "+inner+" != 1", " || "+inner+" == 0")
		return s.pick("any(", "all(") + list + ", " + inner + test + ")"
	}
	return s.pick(path, path, indexed, "("+path+" ?? 0)") + test
}

// compareFilters requires that a compiled filter on a pruned value gives what the evaluator gives on the whole one,
// even of a message that fails.
func (s *subject) compareFilters(queries int) error {
	var messages []randomvalue.Message
	var wholes []*codec.Value
	for _, m := range s.received(4) {
		whole := &codec.Value{}
		_ = s.decoder.Decode(whole, s.root, m.Payload, &m.Context)
		if whole.Len() > 0 {
			messages, wholes = append(messages, m), append(wholes, whole)
		}
	}
	for range queries * min(len(wholes), 1) {
		where := s.pick("", "", "!") + "(" + s.condition(wholes) + ")"
		where += s.pick("", "", " && "+s.condition(wholes), " || "+s.condition(wholes))
		query, err := s.Check(schema.Query{Where: where, Roots: s.roots()})
		if err != nil {
			continue
		}
		compiled, evaluator, pruned := s.Codec.NewMatcher(query), s.Codec.NewMatcher(query), s.Codec.NewDecoder(codec.Limits{})
		evaluator.UseEvaluator()
		pruned.Only(query)
		for i, m := range messages {
			var part codec.Value
			_ = pruned.Decode(&part, s.root, m.Payload, &m.Context)
			want, _ := evaluator.Match(wholes[i].Root(), &codec.Envelope{})
			ofWhole, _ := compiled.Match(wholes[i].Root(), &codec.Envelope{})
			ofPart, _ := compiled.Match(part.Root(), &codec.Envelope{})
			if want != ofWhole || want != ofPart {
				return fmt.Errorf("the filters differ: %s of %x, which is %s\nevaluated %t, compiled %t, compiled and pruned %t",
					where, m.Payload, wholes[i].Root(), want, ofWhole, ofPart)
			}
			s.count(want)
		}
	}
	return nil
}

func TestCompiledFiltersAgreeWithTheEvaluator(t *testing.T) {
	forRandomTypes(t, 100, func(s *subject) error { return s.compareFilters(12) })
}

// Lists of plain structs are what a filter may leave items out of, and here several share one item type.
func TestCompiledFiltersAgreeOnListsOfRecords(t *testing.T) {
	for seed := range uint64(40) {
		s := newSubject(`
struct Point { x i3; y scaled<u3>(0.5) }
struct Item { a u2; on bool; if on { b int(-2, 3) }; p Point; o optional<u2> }
struct Tree { a u2; kids [u1]Tree }
struct Plain { a i3; on bool; if on { b int(-2, 3) } }
struct M { n u2; plain [u3]Plain; more [u2]Plain; same [u2]Plain; items [u3]Item; trees [u2]Tree; raw [u2]i2 }`, "M", seed)
		require.NoError(t, s.compareFilters(50))
		require.Positive(t, min(s.held, s.failed))
	}
}
