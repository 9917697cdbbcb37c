package live

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// fieldSet finds the values at one path of a message.
type fieldSet struct {
	matcher *codec.Matcher
	query   *types.Query
}

var fieldPath = regexp.MustCompile(`^(\w|\$root)[\w.\[\]]*$`)

// newFieldSet checks a path in messages of root. It may be written with [] for every item, as stats prints it.
func newFieldSet(s *schema.Schema, root *types.Type, flag, path string) (*fieldSet, error) {
	path = strings.ReplaceAll(strings.TrimSpace(path), "[]", "")
	if !fieldPath.MatchString(path) {
		return nil, fmt.Errorf("%s: %q is not the path of a field, such as body.join.name", flag, path)
	}
	return newValueSet(s, root, flag, path)
}

// newValueSet is newFieldSet for any expression.
func newValueSet(s *schema.Schema, root *types.Type, flag, expression string) (*fieldSet, error) {
	if root == nil {
		return nil, fmt.Errorf("%s needs a schema with a type for those messages: name one with -s", flag)
	}
	query, err := s.Check(schema.Query{Values: []string{expression}, Roots: []*types.Type{root}})
	if err != nil {
		// The checker calls every value of a query --fields, and has no way to be told another name.
		return nil, errors.New(strings.ReplaceAll(err.Error(), "--fields:", flag+":"))
	}
	return &fieldSet{matcher: s.Codec.NewMatcher(query), query: query}, nil
}

// each yields the values in a message. One that was computed is valid only during the call.
func (f *fieldSet) each(root codec.Node, envelope *codec.Envelope, yield func(codec.Node)) *bitio.Error {
	return f.matcher.Each(root, envelope, func(codec.Node) bool {
		f.matcher.Values(0, func(n codec.Node) bool {
			yield(n)
			return true
		})
		return false
	})
}

func envelopeOf(r *decode.Result) codec.Envelope {
	return codec.Envelope{File: r.File, Frame: r.Frame, Time: r.Time, Src: r.Src, Dst: r.Dst,
		From: r.From, Channel: r.Channel, Size: len(r.Payload), Type: r.TypeName, Error: r.Err}
}
