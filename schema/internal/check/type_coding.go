package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// prefixCode checks prefix(Codes).
func (c *Checker) prefixCode(s *scope, written *syntax.Type) *types.Type {
	at := written.Args[0].Span
	list := c.exprOrList(s, written.Args[0], nil)
	if list == invalid {
		return types.InvalidType
	}
	if list.Op != types.Constants || list.Items[0].Class != types.TextClass {
		return c.failType(s, at, `prefix takes a constant list of codes, as in ["1", "01", "00"]`)
	}
	key := fmt.Sprintf("%d prefix %p", s.file.order, list.Items[0])
	if c.interned[key] != nil {
		return c.interned[key]
	}
	t := &types.Type{Kind: types.Coded, Name: "prefix(" + list.Source + ")"}
	for _, item := range list.Items {
		t.Codes = append(t.Codes, item.Text)
		c.spend(16 * len(item.Text))
	}
	message := codeFault(t.Codes)
	if message != "" {
		return c.failType(s, at, message)
	}
	t.Elem = c.integerOf(s, at, types.Int{}, types.Signed(int64(len(t.Codes)-1)))
	c.interned[key] = c.register(s, written.Span, t)
	return c.interned[key]
}

// codeFault says why some codes are no prefix code, or returns "".
func codeFault(codes []string) string {
	var sent []int
	for symbol, code := range codes {
		if strings.Trim(code, "01") != "" || len(code) > wire.LongestCode {
			return fmt.Sprintf("code %d is %.80q, and a code is up to %d of the digits 0 and 1", symbol, code, wire.LongestCode)
		}
		if code != "" {
			sent = append(sent, symbol)
		}
	}
	if sent == nil {
		return "no symbol has a code"
	}
	slices.SortStableFunc(sent, func(a, b int) int { return strings.Compare(codes[a], codes[b]) })
	for i, symbol := range sent[1:] {
		before := sent[i]
		if strings.HasPrefix(codes[symbol], codes[before]) {
			return fmt.Sprintf("the codes overlap: code %d, %q, begins code %d, %q", before, codes[before], symbol, codes[symbol])
		}
	}
	return ""
}

// via fills in via<S, T>.
func (c *Checker) via(s *scope, written *syntax.Type, t *types.Type) {
	t.Kind = types.Via
	t.Layer = c.typ(s, written.TypeArgs[0])
	t.Elem = c.typ(s, written.TypeArgs[1])
	t.Name += "<" + t.Layer.Name + ", " + t.Elem.Name + ">"
	c.later = append(c.later, func() {
		if !givesBytes(t.Layer) {
			c.fail(s, written.TypeArgs[0].Span, "a layer is bytes or a list of integers, and "+t.Layer.Name+" is neither")
		}
	})
}

func givesBytes(t *types.Type) bool {
	if t.Shape == nil || t.Nullable {
		return false
	}
	if t.Shape.Kind != types.List {
		return t.Shape.Kind == types.Bytes
	}
	item := t.Shape.Fields[0].Type
	return item.Shape != nil && !item.Nullable && item.Shape.Class() == types.IntClass
}

// padded fills in padded(n) or padded(n, encoding), whose shape is a cstring.
func (c *Checker) padded(s *scope, written *syntax.Type, t *types.Type) []string {
	length, size := c.length(s, written.Args[0])
	if length.Kind != types.Counted {
		c.fail(s, written.Args[0].Span, "padded takes the size of its buffer, as in padded(16)")
	}
	t.Kind, t.Length = types.Padded, length
	t.Elem = c.builtin(s, &syntax.Type{Span: written.Span, Name: "cstring", Args: written.Args[1:]})
	t.Encoding, t.Charset = t.Elem.Encoding, t.Elem.Charset
	return append([]string{size}, c.encoding(s, written.Args[1:], t)...)
}

var encodings = map[string]types.Encoding{"utf8": types.UTF8, "utf16": types.UTF16, "latin1": types.Latin1}

// encoding fills in the encoding that an argument names, if there is one.
func (c *Checker) encoding(s *scope, args []*syntax.Expr, t *types.Type) (shown []string) {
	const known = `the encodings are utf8, utf16, latin1, and IANA's names in quotes, such as "shift_jis"`
	if len(args) == 0 {
		return nil
	}
	name := args[0].Path()
	if _, builtIn := encodings[name]; !builtIn {
		if args[0].Kind == syntax.Ident && c.namedValue(s, args[0]) == nil {
			c.fail(s, args[0].Span, known)
		}
		name = c.needConstant(s, args[0], c.exprOfClass(s, args[0], types.TextClass)).Text
	}
	if encoding, builtIn := encodings[name]; builtIn {
		t.Encoding = encoding
		return []string{name}
	}
	charset := wire.NewCharset(name)
	if charset == nil {
		c.failf(s, args[0].Span, "unknown encoding %.60q; %s", name, known)
		return nil
	}
	t.Encoding, t.Charset = types.Charset, charset.Name
	return []string{strconv.Quote(name)}
}
