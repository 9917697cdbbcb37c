package replicate

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"reflect"
	"slices"
	"unicode/utf8"
)

// Component is a pointer to the data of one of an entity's components, such as a *Position.
type Component any

// ComponentInfo says how a component is tagged and framed.
type ComponentInfo struct {
	Name string
	// Number tags the component under [ByNumber]. Zero means its place in the order of registration, from 1.
	Number uint64
	// ByteSpan is the component's fixed size, which saves its length under [ByNumber].
	ByteSpan Optional[int]
	// Serializer names the wire form in the [Fingerprint]; change it when the form changes. It
	// defaults to the Go type's name, and is "variant" for a variant.
	Serializer string
}

const variantSerializer = "variant"

// component is a registered component with its Go type erased.
type component struct {
	ComponentInfo
	index   int          // in the order of registration
	goType  reflect.Type // of the pointer
	write   func(Component, *Writer)
	read    func(Component, *Reader)
	storage func(reuse Component) Component // returns a value to overwrite
	same    func(a, b Component) bool
	replace func(dst, src Component)
}

// RegisterComponent registers a component that c serializes. Entities hold it as a *T.
func RegisterComponent[T any](reg *Registry, info ComponentInfo, c Codec[T]) error {
	if err := c.check(false); err != nil {
		return fmt.Errorf("component %s: %w", info.Name, err)
	}
	t := reflect.TypeFor[T]()
	if info.Serializer == "" {
		info.Serializer = t.Name()
		if info.Serializer == "" {
			info.Serializer = t.String()
		}
	}
	return reg.add(&component{
		ComponentInfo: info,
		goType:        reflect.TypeFor[*T](),
		write:         func(v Component, w *Writer) { c.Write(v.(*T), w) },
		read:          func(v Component, r *Reader) { c.Read(v.(*T), r) },
		storage: func(reuse Component) Component {
			// Without Duplicate an entity may share the storage of an earlier value.
			v, ok := reuse.(*T)
			if ok && v != nil && c.Duplicate != nil {
				return v
			}
			return new(T)
		},
		same: func(a, b Component) bool { return c.Same(a.(*T), b.(*T)) },
		replace: func(dst, src Component) {
			if c.Duplicate == nil {
				*dst.(*T) = *src.(*T)
			} else {
				c.Duplicate(dst.(*T), src.(*T))
			}
		},
	})
}

// RegisterVariantComponent registers a component that has no serializer. Its value, a T, rides in the
// side table, and the packet holds its index. Entities hold it as a *T.
func RegisterVariantComponent[T any](reg *Registry, info ComponentInfo) error {
	info.Serializer = variantSerializer
	return RegisterComponent(reg, info, Codec[T]{
		Write: func(v *T, w *Writer) { w.Variant(*v) },
		Read: func(v *T, r *Reader) {
			variant := r.Variant()
			var ok bool
			*v, ok = variant.(T)
			if !ok && variant != nil {
				r.Reject("the variant is a %T, not a %v", variant, reflect.TypeFor[T]())
			}
		},
		Duplicate: Assign[T],
	})
}

func (reg *Registry) add(c *component) error {
	c.index = len(reg.components)
	if c.Number == 0 {
		c.Number = uint64(c.index + 1)
	}
	if !c.ByteSpan.Present {
		c.ByteSpan.Value = 0
	}
	other := reg.byNumber[c.Number]
	switch {
	case c.Name == "" || !utf8.ValidString(c.Name):
		return fmt.Errorf("the component of type %v needs a name in UTF-8", c.goType.Elem())
	case reg.byName[c.Name] != nil:
		return fmt.Errorf("component %s is already registered", c.Name)
	case c.Number >= 1<<63:
		return fmt.Errorf("component %s: the number %d is not below 2^63", c.Name, c.Number)
	case other != nil:
		return fmt.Errorf("component %s: the number %d is already %s's", c.Name, c.Number, other.Name)
	case c.ByteSpan.Value < 0 || c.ByteSpan.Value > math.MaxInt32/8:
		return fmt.Errorf("component %s: %d is not a possible bytespan", c.Name, c.ByteSpan.Value)
	}
	if reg.byName == nil {
		reg.byName, reg.byNumber = map[string]*component{}, map[uint64]*component{}
	}
	reg.components = append(reg.components, c)
	reg.byName[c.Name], reg.byNumber[c.Number] = c, c
	return nil
}

// Fingerprint describes a registry's components in order. Peers exchange it, or just its Sum, to find a mismatch.
type Fingerprint []ComponentInfo

// Fingerprint returns the fingerprint of the components registered so far.
func (reg *Registry) Fingerprint() Fingerprint {
	f := make(Fingerprint, len(reg.components))
	for i, c := range reg.components {
		f[i] = c.ComponentInfo
	}
	return f
}

// Serialize reads or writes the fingerprint.
func (f *Fingerprint) Serialize(s Stream) {
	Slice(s, (*[]ComponentInfo)(f), MaxItems, func(c *ComponentInfo, s Stream) {
		s.String(&c.Name, math.MaxInt)
		Varint(s, &c.Number)
		s.Bool(&c.ByteSpan.Present)
		Varint(s, &c.ByteSpan.Value)
		s.String(&c.Serializer, math.MaxInt)
	})
}

// Sum returns a hash of the fingerprint that is the same on every platform and in every release.
func (f Fingerprint) Sum() uint64 {
	var w Writer
	f.Serialize(w.Stream())
	hash := fnv.New64a()
	hash.Write(w.Bytes())
	return hash.Sum64()
}

// Mismatch returns an error that names each way in which a peer's components differ from f's, or nil.
func (f Fingerprint) Mismatch(peer Fingerprint) error {
	var found []error
	differ := func(name, format string, args ...any) {
		found = append(found, fmt.Errorf("component %q %s", name, fmt.Sprintf(format, args...)))
	}
	unmatched := map[string]ComponentInfo{}
	for _, c := range peer {
		unmatched[c.Name] = c
	}
	for _, here := range f {
		there, ok := unmatched[here.Name]
		delete(unmatched, here.Name)
		if !ok {
			differ(here.Name, "is not registered at the peer")
			continue
		}
		if here.Number != there.Number {
			differ(here.Name, "is number %d here and %d at the peer", here.Number, there.Number)
		}
		if here.Serializer != there.Serializer {
			differ(here.Name, "is serialized as %q here and as %q at the peer", here.Serializer, there.Serializer)
		}
		if here.ByteSpan != there.ByteSpan {
			differ(here.Name, "has %s here and %s at the peer", here.span(), there.span())
		}
	}
	for _, c := range peer {
		if _, ok := unmatched[c.Name]; ok {
			differ(c.Name, "is registered only at the peer")
		}
	}
	if found == nil && !slices.Equal(f, peer) {
		return errors.New("the components are registered in another order at the peer")
	}
	return errors.Join(found...)
}

func (c ComponentInfo) span() string {
	if !c.ByteSpan.Present {
		return "no bytespan"
	}
	return fmt.Sprintf("a bytespan of %d", c.ByteSpan.Value)
}
