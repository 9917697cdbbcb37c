package codec

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec/internal/bitword"
	"github.com/pktool/pktool/schema/codec/internal/jsonnumber"
	"github.com/pktool/pktool/schema/types"
)

// Parser reads JSON into values, guided by their types. It is not safe for concurrent use.
// It refuses what no value of the type could be; ranges and missing fields are left to the encoder.
type Parser struct {
	codec  *Codec
	limits Limits
	s      jsontext.Scanner
	out    *Value
	err    *bitio.Error
	depth  int
	given  []bool // for each slot of the structs being read
	text   []byte
	ownEnd int // where the JSON ends in out's own arena, or 0 if it lies elsewhere

	skipsScan bool           // for tests, which compare the scan with the reference
	padded    []byte         // the text of a scan, with room to read whole words at its end
	members   [][]jsonMember // by type ID
}

// NewParser returns a parser with limits.
func (c *Codec) NewParser(limits Limits) *Parser {
	return &Parser{codec: c, limits: limits.orDefault()}
}

// Parse reads one JSON value of type t into v.
func (p *Parser) Parse(v *Value, t *types.Type, json []byte) *bitio.Error {
	v.reset(p.codec)
	p.ownEnd = 0
	return p.append(v, types.RootField, t, json)
}

func (p *Parser) append(v *Value, f *types.Field, t *types.Type, json []byte) *bitio.Error {
	before := v.mark()
	p.start(v, json)
	if p.scan(f, t, json) {
		return nil
	}
	v.truncate(before)
	p.start(v, json)
	p.value(f, t)
	p.s.End()
	p.failed()
	return p.err
}

func (p *Parser) start(v *Value, json []byte) {
	p.s.Reset(json)
	p.out = v
	p.err = nil
	p.depth = 0
	p.given = p.given[:0]
}

func (p *Parser) failed() bool {
	if p.err == nil && p.s.Err() != nil {
		p.err = &bitio.Error{Kind: bitio.Value, Message: "the JSON is malformed: " + p.s.Err().Error()}
	}
	return p.err != nil
}

func (p *Parser) fail(kind bitio.Kind, message string) {
	if !p.failed() {
		p.err = &bitio.Error{Kind: kind, Message: message}
	}
}

// expected refuses the next value.
func (p *Parser) expected(what string, t *types.Type) {
	found := jsontext.AppendCompact(nil, p.s.Value())
	p.fail(bitio.Value, fmt.Sprintf("expected %s for %s, found %.60s", what, t.Name, found))
}

func (p *Parser) value(f *types.Field, t *types.Type) {
	out := p.out
	i := out.add(f, 0, p.limits.Values)
	if int(i) >= p.limits.Values {
		p.fail(bitio.Limit, fmt.Sprintf("the message has more values than the limit of %d", p.limits.Values))
		return
	}
	shape := t.Shape
	next := p.s.Peek()
	untyped := isUntyped(f, t)
	switch {
	case shape == nil && f.Recover && p.startsOpaque(types.OpaqueType):
		p.hexObject(types.OpaqueType, i)
	case untyped && p.ownEnd > 0: // a copy at each level of nesting would multiply the input
		size := len(p.s.Value())
		out.set(i, types.JSONType, uint64(p.ownEnd-len(p.s.Rest())-size)<<32|uint64(size))
	case untyped:
		out.setText(i, types.JSONType, p.s.Value())
	case next == 'n' && (t.Nullable || shape.Kind == types.Null) && p.s.Literal("null"):
		out.set(i, types.NullType, 0)
	case f.Recover && p.startsOpaque(shape):
		p.hexObject(types.OpaqueType, i)
	default:
		p.shaped(shape, i, next)
		out.seal(i)
	}
}

// isUntyped reports whether the type of a field's value is known only while encoding, so that it stays JSON until then.
func isUntyped(f *types.Field, t *types.Type) bool {
	return t.Shape == nil || f.Shared || f.Let && !f.Typed
}

// startsOpaque reports whether the next value is {"hex":…} in place of one that could not be decoded.
func (p *Parser) startsOpaque(shape *types.Type) bool {
	probe := p.s
	return shape.Field("hex") == nil && shape.Kind != types.Bitstring && probe.Consume('{') && probe.Literal(`"hex"`)
}

func (p *Parser) shaped(t *types.Type, i int32, next byte) {
	//exhaustive:enforce
	switch t.Kind {
	case types.Bool:
		truth := p.s.Literal("true")
		if truth || p.s.Literal("false") {
			p.out.set(i, t, types.Truth(truth).Uint64())
		} else {
			p.expected("true or false", t)
		}
	case types.Integer, types.Sizable, types.Bounded, types.Varint, types.Enum:
		p.integer(t, i, next)
	case types.Float, types.Quantized, types.Scaled:
		p.number(t, i, next)
	case types.Bytes, types.Pad:
		p.hexString(t, i)
	case types.Bitstring:
		p.hexObject(t, i)
	case types.String, types.CString:
		switch next {
		case '"':
			p.out.setText(i, t, p.s.String())
		case '{':
			p.hexObject(types.OpaqueType, i)
		default:
			p.expected("a string", t)
		}
	case types.List:
		p.list(t, i)
	case types.Struct, types.Union:
		p.object(t, i)
	case types.Null:
		p.expected("null", &types.Type{Name: "a member without a payload"})
	case types.Invalid, types.Quat, types.Optional, types.Sized, types.Terminated, types.Compressed,
		types.Call, types.Native, types.Delta, types.Entity,
		types.Peek, types.Coded, types.Via, types.Padded: // no value has these as its shape
		p.expected("a value", t)
	case types.Variant, types.Variants, types.Opaque, types.JSON:
		start := len(p.out.arena)
		p.out.arena = jsontext.AppendCompact(p.out.arena, p.s.Value())
		p.out.setArena(i, t, start)
	}
}

// numeral returns the text of a number, which may be in quotes, or nil.
func (p *Parser) numeral(next byte) []byte {
	switch {
	case next == '"':
		return p.s.String()
	case next == '-' || next >= '0' && next <= '9':
		return p.s.Number()
	}
	return nil
}

func (p *Parser) integer(t *types.Type, i int32, next byte) {
	text := p.numeral(next)
	if text == nil && next != '"' {
		p.expected("an integer", t)
		return
	}
	if next == '"' {
		for _, member := range t.Members {
			if member.Name == string(text) {
				p.out.setInt(i, t, member.Value)
				return
			}
		}
	}
	if n, ok := jsonnumber.ParseInt(text); ok {
		p.out.setInt(i, t, n)
	} else if t.Kind == types.Enum {
		var names []string
		for _, member := range t.Members {
			names = append(names, member.Name)
		}
		p.fail(bitio.Value, fmt.Sprintf("%.60q is not a member of %s%s", text, t.Name, spelling.Suggest(string(text), names)))
	} else {
		p.fail(bitio.Value, fmt.Sprintf("%.60q is not a whole number of at most 64 bits, as %s needs", text, t.Name))
	}
}

func (p *Parser) number(t *types.Type, i int32, next byte) {
	text := p.numeral(next)
	if text == nil && next != '"' {
		p.expected("a number", t)
		return
	}
	bits, valid, tooLarge := jsonnumber.ParseFloat(text, t.FloatWidth())
	switch {
	case !valid:
		p.fail(bitio.Value, fmt.Sprintf("%.60q is not a number that %s can hold", text, t.Name))
	case tooLarge && t.Kind == types.Float:
		p.fail(bitio.Value, fmt.Sprintf("%.60s is outside %s", text, t.Name))
	default:
		p.out.set(i, t, bits)
	}
}

func (p *Parser) hexString(t *types.Type, i int32) {
	if p.s.Peek() != '"' {
		p.expected("a string of hex digits", t)
		return
	}
	text := p.s.String()
	start := len(p.out.arena)
	if slices.ContainsFunc(text, isHexSeparator) {
		p.text = slices.DeleteFunc(append(p.text[:0], text...), isHexSeparator)
		text = p.text
	}
	if len(text) >= 2 && text[0] == '0' && text[1]|0x20 == 'x' {
		text = text[2:]
	}
	var err error
	p.out.arena, err = hex.AppendDecode(p.out.arena, text)
	if err != nil {
		p.fail(bitio.Value, fmt.Sprintf("%.60q is not pairs of hex digits", text))
	}
	p.out.setArena(i, t, start)
}

func isHexSeparator(c byte) bool { return c == ' ' || c == ':' || c == '-' || c == ',' }

// hexObject reads {"hex":…}, with "bits" too for a bitstring.
func (p *Parser) hexObject(t *types.Type, i int32) {
	form, bits, size := `{"hex":"…"}`, -1, -1
	if t.Kind == types.Bitstring {
		form = `{"bits":…,"hex":"…"}`
	}
	if !p.s.Consume('{') {
		p.expected(form, t)
		return
	}
	for more := p.s.Peek() != '}'; more && !p.failed(); more = p.s.Consume(',') {
		key := string(p.s.String())
		switch {
		case key == "hex" && size < 0 && p.s.Expect(':'):
			p.hexString(t, i)
			size = Node{p.out, i}.Len()
		case key == "bits" && bits < 0 && t.Kind == types.Bitstring && p.s.Expect(':'):
			n, ok := jsonnumber.ParseInt(p.s.Number())
			if ok && n.Within(types.Int{}, types.Signed(1<<31-8)) {
				bits = int(n.Int64())
			}
		default:
			p.fail(bitio.Value, "expected "+form)
		}
	}
	p.s.Expect('}')
	switch {
	case size < 0 || t.Kind == types.Bitstring && bits < 0:
		p.fail(bitio.Value, "expected "+form)
	case t.Kind != types.Bitstring:
	case (bits+7)/8 != size:
		p.fail(bitio.Value, plural.Sprintf("%d bits take %d bytes of hex, not %d", bits, (bits+7)/8, size))
	default:
		p.out.nodes[i].bits += uint64(bits) - uint64(size)
		for spare, text := bits, (Node{p.out, i}).Bytes(); spare < 8*size; spare++ {
			if text[size-1]&bitword.Mask(spare, t.Order) != 0 {
				p.fail(bitio.Value, fmt.Sprintf("the hex has a bit set after the first %d", bits))
			}
		}
	}
}

// jsonDepth is how deeply JSON may nest under the least limits.
const jsonDepth = 512

func (p *Parser) descend() bool {
	p.depth++
	if p.depth > max(jsonDepth, 4*p.limits.Depth) {
		p.fail(bitio.Limit, fmt.Sprintf("the JSON is nested deeper than the limit of %d", p.depth-1))
	}
	return p.err == nil
}

func (p *Parser) list(t *types.Type, i int32) {
	if !p.s.Consume('[') {
		p.expected("an array", t)
		return
	}
	f, count := t.Fields[0], 0
	for more := p.descend() && p.s.Peek() != ']'; more; more = p.s.Consume(',') {
		p.value(f, f.Type)
		if p.failed() {
			p.err.Within("[" + strconv.Itoa(count) + "]")
			break
		}
		count++
	}
	p.depth--
	p.s.Expect(']')
	p.out.set(i, t, uint64(count))
}

func (p *Parser) object(t *types.Type, i int32) {
	if !p.s.Consume('{') {
		p.expected("an object", t)
		return
	}
	p.out.set(i, t, 0)
	base, next, count := len(p.given), 0, 0
	p.given = append(p.given, make([]bool, len(t.Slots))...)
	for more := p.descend() && p.s.Peek() != '}'; more; more = p.s.Consume(',') {
		f := p.key(t, &next)
		if f == nil {
			break
		}
		count++
		switch {
		case t.Kind == types.Union:
			p.out.set(i, t, t.Members[f.Slot].Value.Uint64())
			p.value(f, f.Type)
		case p.given[base+f.Slot]:
			p.fail(bitio.Value, "is given twice")
		case f.Let && !f.Shared && !f.Given:
			p.s.Value()
		default:
			p.given[base+f.Slot] = true
			p.value(f, f.Type)
		}
		if p.failed() {
			p.err.Within(f.Name)
			break
		}
	}
	p.depth--
	p.given = p.given[:base]
	p.s.Expect('}')
	if t.Kind == types.Union && count != 1 {
		p.fail(bitio.Value, fmt.Sprintf("%s takes one member, as in {%q:…}, not %d", t.Name, t.Fields[0].Name, count))
	}
}

// key reads a key and its colon. Keys usually come in the order of their fields, so the one at next is tried first.
func (p *Parser) key(t *types.Type, next *int) *types.Field {
	p.s.Peek()
	for rest, at := p.s.Rest(), *next; at < min(len(t.Fields), *next+4); at++ {
		f := t.Fields[at]
		key := p.codec.jsonKeys[f.ID]
		if key != "" && len(rest) >= len(key) && string(rest[:len(key)-1]) == key[1:] {
			p.s.Advance(len(key) - 1)
			*next = at + 1
			return f
		}
	}
	name := p.s.String()
	named := p.codec.fieldNamed(t, name)
	if named != nil && named.Role == types.Visible {
		p.s.Expect(':')
		return named
	}
	if p.failed() {
		return nil
	}
	var names []string
	for _, f := range t.Fields {
		if f.Role == types.Visible {
			names = append(names, f.Name)
		}
	}
	p.fail(bitio.Value, "is not a field of "+t.Name+spelling.Suggest(string(name), names))
	quoted := jsontext.AppendString(nil, name[:min(len(name), 100)])
	p.err.Within(string(quoted[1 : len(quoted)-1]))
	return nil
}
