package replicate

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/schema/bitio"
)

// Entity is what the registry needs of an entity in any ECS.
type Entity interface {
	// StaticID names the static data, or prefab, that the entity was made from.
	StaticID() uint64
	// ID is the entity's identifier, or 0 if it has none.
	ID() uint64
	// Component returns a pointer to the named component's data, or nil if the entity lacks it.
	Component(name string) Component
}

// Tagging is the way in which an entity packet names its components.
type Tagging uint8

// The taggings, with their numbers on the wire.
const (
	ByNumber Tagging = 1 // entity(ids): small, but both ends must number their components alike
	ByName   Tagging = 2 // entity(names): survives additions and reordering
)

func (t Tagging) String() string {
	switch t {
	case ByNumber:
		return "entity(ids)"
	case ByName:
		return "entity(names)"
	}
	return "tagging " + strconv.Itoa(int(t))
}

// EntityPacket is the content of an entity packet.
type EntityPacket struct {
	StaticID, ID uint64
	Components   []NamedComponent
	// Unknown holds the components that the reader has not registered. They are written back after the others.
	Unknown []UnknownComponent
}

// NamedComponent is a registered component's value under its name.
type NamedComponent struct {
	Name  string
	Value Component
}

// UnknownComponent is the tag and the bytes of a component that is not registered.
type UnknownComponent struct {
	Name   string // under ByName
	Number uint64 // under ByNumber
	Bytes  []byte
}

// Capture returns the packet of e: its registered components in order of registration, or only the named ones.
// The packet points at e's data, so reading into it would overwrite that.
func (reg *Registry) Capture(e Entity, only ...string) EntityPacket {
	return EntityPacket{StaticID: e.StaticID(), ID: e.ID(), Components: reg.appendComponents(nil, e, only)}
}

func (reg *Registry) appendComponents(list []NamedComponent, e Entity, only []string) []NamedComponent {
	for _, c := range reg.components {
		if len(only) == 0 || slices.Contains(only, c.Name) {
			v := e.Component(c.Name)
			if !absent(v) {
				list = append(list, NamedComponent{c.Name, v})
			}
		}
	}
	return list
}

// absent accepts a nil pointer too, which is what many an ECS returns for a missing component.
func absent(v Component) bool {
	value := reflect.ValueOf(v)
	return v == nil || value.Kind() == reflect.Pointer && value.IsNil()
}

// WriteEntity writes the entity packet of e: its registered components, or only the named ones.
// A component that is not registered adds nothing.
func (reg *Registry) WriteEntity(w *Writer, e Entity, tagging Tagging, only ...string) {
	var room [16]NamedComponent
	p := EntityPacket{StaticID: e.StaticID(), ID: e.ID(), Components: reg.appendComponents(room[:0], e, only)}
	reg.WritePacket(w, &p, tagging)
}

// WritePacket writes p, whose components must all be registered.
func (reg *Registry) WritePacket(w *Writer, p *EntityPacket, tagging Tagging) {
	if tagging != ByNumber && tagging != ByName {
		w.Reject("%v is neither ByNumber nor ByName", tagging)
	}
	w.Bits(uint64(tagging), 8)
	w.Varint(p.StaticID)
	w.Varint(p.ID)
	w.Varint(uint64(len(p.Components) + len(p.Unknown)))
	if !w.Items(len(p.Components)+len(p.Unknown)) || !w.Descend() {
		return
	}
	defer w.Ascend()
	defer w.release(len(w.indexes))
	seen := w.borrow(len(reg.components))
	for _, named := range p.Components {
		reg.writeComponent(w, named, tagging, seen)
		if w.Failed(named.Name) {
			w.Failed("components")
			return
		}
	}
	var unknown tagSet
	for _, u := range p.Unknown {
		t := tag{number: u.Number}
		if tagging == ByName {
			t = tag{name: u.Name}
		}
		if reg.find(t, tagging) != nil || !unknown.add(t) {
			w.Reject("the unknown component %s is registered or repeated", t.text(tagging))
		}
		if t.number >= 1<<63 {
			w.Reject("%d is outside the numbers of components, which are below 2^63", t.number)
		}
		t.write(w, tagging, true)
		w.Varint(uint64(len(u.Bytes)))
		w.PutBytes(u.Bytes)
	}
}

func (reg *Registry) writeComponent(w *Writer, named NamedComponent, tagging Tagging, seen []int32) {
	c := reg.byName[named.Name]
	switch {
	case c == nil:
		w.Reject("the component is not registered")
	case seen[c.index] != 0:
		w.Reject("the component is repeated")
	case !c.holds(named.Value):
		w.Reject("the value is a %v, and must be a %v that is not nil", reflect.TypeOf(named.Value), c.goType)
	}
	if w.Failure() != nil {
		return
	}
	seen[c.index] = 1
	tag{c.Name, c.Number}.write(w, tagging, c.hasLength(tagging))
	data, _ := w.Aside(func(w *Writer) { c.write(named.Value, w) })
	if c.ByteSpan.Present && len(data) != c.ByteSpan.Value {
		w.Reject("the value takes %d bytes, and its bytespan is %d", len(data), c.ByteSpan.Value)
	}
	if c.hasLength(tagging) {
		w.Varint(uint64(len(data)))
	}
	w.PutBytes(data)
}

func (c *component) hasLength(tagging Tagging) bool { return tagging == ByName || !c.ByteSpan.Present }

// ReadPacket reads an entity packet into p, and reuses the storage of what was last read into it.
func (reg *Registry) ReadPacket(r *Reader, p *EntityPacket, tagging Tagging) {
	reg.readPacket(r, p, tagging, nil)
}

// readPacket passes over the components that target lacks, unless that is nil.
func (reg *Registry) readPacket(r *Reader, p *EntityPacket, tagging Tagging, target Entity) {
	at := r.Pos()
	got := Tagging(r.Bits(8))
	if r.Failure() == nil && (got != tagging || got != ByNumber && got != ByName) {
		r.Fail(bitio.Constant, at, fmt.Sprintf("the packet is %v, and the reader expects %v", got, tagging))
	}
	p.Components, p.Unknown = p.Components[:0], p.Unknown[:0]
	if r.Failure() != nil {
		return
	}
	p.StaticID = r.Varint()
	if r.Failed("static") {
		return
	}
	p.ID = r.Varint()
	if r.Failed("id") || !r.Descend() {
		return
	}
	reg.readComponents(r, p, tagging, target)
	r.Failed("components")
	r.Ascend()
}

func (reg *Registry) readComponents(r *Reader, p *EntityPacket, tagging Tagging, target Entity) {
	defer r.release(len(r.indexes))
	seen := r.borrow(len(reg.components))
	count := r.Varint()
	r.Items(count, 8)
	var unknown tagSet
	for ; count > 0 && r.Failure() == nil; count-- {
		at := r.Pos()
		c, t, hasLength := reg.readTag(r, tagging)
		var repeated bool
		if c == nil {
			repeated = !unknown.add(t)
		} else {
			repeated = seen[c.index] != 0
		}
		if repeated {
			r.Reject("component %s is repeated", t.text(tagging))
		}
		switch {
		case r.Failure() != nil:
		case c == nil && !hasLength:
			r.Fail(bitio.Range, at,
				fmt.Sprintf("component %d is unknown, and cannot be skipped: its bytespan leaves out its length", t.number))
		case c != nil && hasLength != c.hasLength(tagging):
			r.Fail(bitio.Range, at, "only one of the packet and the registry gives "+c.Name+" a bytespan")
		case c == nil:
			p.Unknown = append(p.Unknown, UnknownComponent{t.name, t.number, r.AppendBytes(nil, r.Varint())})
			if err := r.Failure(); err != nil {
				err.Message = fmt.Sprintf("unknown component %s cannot be skipped: %s", t.text(tagging), err.Message)
			}
		default:
			seen[c.index] = 1
			c.readInto(r, p, tagging, target != nil && absent(target.Component(c.Name)))
			r.Failed(c.Name)
		}
	}
}

func (c *component) readInto(r *Reader, p *EntityPacket, tagging Tagging, skip bool) {
	at, size := r.Pos(), uint64(c.ByteSpan.Value)
	if c.hasLength(tagging) {
		size = r.Varint()
	}
	if c.ByteSpan.Present && size != uint64(c.ByteSpan.Value) && !skip {
		r.Fail(bitio.Range, at, plural.Sprintf("the component has %d bytes, and its bytespan is %d", size, c.ByteSpan.Value))
	}
	if !r.NeedItems(size, 8) {
		return
	}
	order := r.Order()
	if skip {
		r.Skip(8 * int(size))
		return
	}
	p.Components = Resize(p.Components, len(p.Components)+1)
	named := &p.Components[len(p.Components)-1]
	*named = NamedComponent{c.Name, c.storage(named.Value)}
	r.Within(8*int(size), false, func() { c.read(named.Value, r) })
	r.SetOrder(order)
}

// SamePacket reports whether two packets have the same components, in the same order, and the same on the wire.
func (reg *Registry) SamePacket(a, b *EntityPacket) bool {
	return a.StaticID == b.StaticID && a.ID == b.ID &&
		slices.EqualFunc(a.Components, b.Components, func(x, y NamedComponent) bool {
			c := reg.byName[x.Name]
			return x.Name == y.Name && c != nil && c.holds(x.Value) && c.holds(y.Value) && c.same(x.Value, y.Value)
		}) &&
		slices.EqualFunc(a.Unknown, b.Unknown, func(x, y UnknownComponent) bool {
			return x.Name == y.Name && x.Number == y.Number && slices.Equal(x.Bytes, y.Bytes)
		})
}

// CopyPacket makes dst a copy of src, with values of its own for the registered components.
func (reg *Registry) CopyPacket(dst, src *EntityPacket) {
	dst.StaticID, dst.ID = src.StaticID, src.ID
	dst.Components = Resize(dst.Components, len(src.Components))
	dst.Unknown = Resize(dst.Unknown, len(src.Unknown))
	for i, named := range src.Components {
		c := reg.byName[named.Name]
		if c != nil && c.holds(named.Value) {
			named.Value = c.storage(dst.Components[i].Value)
			c.replace(named.Value, src.Components[i].Value)
		}
		dst.Components[i] = named
	}
	for i, u := range src.Unknown {
		dst.Unknown[i] = UnknownComponent{u.Name, u.Number, slices.Clone(u.Bytes)}
	}
}

// holds reports whether v is a value of the component.
func (c *component) holds(v Component) bool { return reflect.TypeOf(v) == c.goType && !absent(v) }

// Apply reads a whole message that is one entity packet, and replaces those of e's components that it carries.
// Components that are unknown, or that e lacks, are ignored. On failure e is as it was. An empty message succeeds.
func (reg *Registry) Apply(e Entity, message Packet, tagging Tagging) error {
	if len(message.Bytes) == 0 {
		return nil
	}
	var p EntityPacket
	r := NewReader(message)
	reg.readPacket(r, &p, tagging, e)
	if err := r.Finish(); err != nil {
		return err
	}
	return reg.ApplyPacket(e, &p)
}

// ApplyPacket is [Registry.Apply] for a packet that has been read, as it must be when its ID says which entity to change.
func (reg *Registry) ApplyPacket(e Entity, p *EntityPacket) error {
	for _, named := range p.Components {
		c, dst := reg.byName[named.Name], e.Component(named.Name)
		if c != nil && !absent(dst) && (!c.holds(dst) || !c.holds(named.Value)) {
			return fmt.Errorf("component %s is registered as %v, but is %T in the entity and %T in the packet",
				c.Name, c.goType, dst, named.Value)
		}
	}
	for _, named := range p.Components {
		c, dst := reg.byName[named.Name], e.Component(named.Name)
		if c != nil && !absent(dst) {
			c.replace(dst, named.Value)
		}
	}
	return nil
}

// tag is a component's name or number, as the tagging has it.
type tag struct {
	name   string
	number uint64
}

func (t tag) text(tagging Tagging) string {
	if tagging == ByName {
		return strconv.Quote(t.name)
	}
	return strconv.FormatUint(t.number, 10)
}

func (t tag) write(w *Writer, tagging Tagging, hasLength bool) {
	switch {
	case tagging == ByName:
		w.Varint(uint64(len(t.name)))
		w.PutBytes([]byte(t.name))
	case hasLength:
		w.Varint(t.number << 1)
	default:
		w.Varint(t.number<<1 | 1)
	}
}

func (reg *Registry) find(t tag, tagging Tagging) *component {
	if tagging == ByName {
		return reg.byName[t.name]
	}
	return reg.byNumber[t.number]
}

// readTag returns a nil component for an unknown tag.
func (reg *Registry) readTag(r *Reader, tagging Tagging) (_ *component, _ tag, hasLength bool) {
	if tagging == ByNumber {
		wire := r.Varint()
		return reg.byNumber[wire>>1], tag{number: wire >> 1}, wire&1 == 0
	}
	r.text = r.AppendBytes(r.text[:0], r.Varint())
	c := reg.byName[string(r.text)]
	if c != nil {
		return c, tag{name: c.Name}, true
	}
	return nil, tag{name: string(r.text)}, true
}

type tagSet map[tag]bool

// add reports whether t is new.
func (s *tagSet) add(t tag) bool {
	if *s == nil {
		*s = tagSet{}
	}
	seen := (*s)[t]
	(*s)[t] = true
	return !seen
}
