package replicate

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
)

// Registry holds codecs by Go type, and the components of entities. The zero Registry is ready for use.
// Once registration is over, it is safe for concurrent use.
type Registry struct {
	calls, variables map[reflect.Type]any // Codec[T] under T
	components       []*component         // in order of registration
	byName           map[string]*component
	byNumber         map[uint64]*component
}

// Plain is embedded in a struct of fixed size to opt it into its plain layout: its fields in order,
// little-endian, without padding, and a byte for each bool.
type Plain struct{}

func (Plain) plainLayout() {}

// RegisterCall sets the form that T has in calls (RPCs). T need not be the caller's own type, and may be a built-in one.
func RegisterCall[T any](reg *Registry, c Codec[T]) error {
	if err := c.check(false); err != nil {
		return err
	}
	return register(&reg.calls, "call", c)
}

// RegisterVariable sets the form that T has in variables, and in calls unless T has a call codec. It needs
// c.Duplicate, and refuses a type that has a form of its own: see [VariableCodec].
func RegisterVariable[T any](reg *Registry, c Codec[T]) error {
	if err := c.check(true); err != nil {
		return err
	}
	_, ok, _ := ownCodec[T]()
	if ok {
		return fmt.Errorf("%v has a form of its own, which a variable codec does not override", reflect.TypeFor[T]())
	}
	return register(&reg.variables, "variable", c)
}

func register[T any](codecs *map[reflect.Type]any, flow string, c Codec[T]) error {
	t := reflect.TypeFor[T]()
	if (*codecs)[t] != nil {
		return fmt.Errorf("%v already has a %s codec", t, flow)
	}
	if *codecs == nil {
		*codecs = map[reflect.Type]any{}
	}
	(*codecs)[t] = c
	return nil
}

// CallCodec returns T's registered call codec, or else its [VariableCodec].
func CallCodec[T any](reg *Registry) (Codec[T], error) {
	if c, ok := reg.calls[reflect.TypeFor[T]()].(Codec[T]); ok {
		return c, nil
	}
	return VariableCodec[T](reg)
}

// VariableCodec returns the first of these that T has, and never a call codec:
//
//  1. a form of its own: a method Codec() Codec[T], as generated types have; a [Serializer]'s method; or [Plain];
//  2. a registered variable codec;
//  3. a built-in form: a bit for bool, the full width for a number (64 bits for int and uint), and
//     a varint length and the bytes for string and []byte.
func VariableCodec[T any](reg *Registry) (Codec[T], error) {
	own, hasOwn, err := ownCodec[T]()
	if hasOwn {
		return own, err
	}
	t := reflect.TypeFor[T]()
	if c, ok := reg.variables[t].(Codec[T]); ok {
		return c, nil
	}
	if c, ok := builtinCodec[T]().(Codec[T]); ok {
		return c, nil
	}
	if reg.calls[t] != nil {
		return Codec[T]{}, fmt.Errorf("%v has only a call codec, which variables never use: see RegisterVariable", t)
	}
	return Codec[T]{}, fmt.Errorf("%v has no codec: register one, give it a Serialize method, or embed Plain", t)
}

func ownCodec[T any]() (c Codec[T], ok bool, err error) {
	switch v := any(new(T)).(type) {
	case interface{ Codec() Codec[T] }:
		return v.Codec(), true, nil
	case Serializer:
		c = Streamed(func(v *T, s Stream) { any(v).(Serializer).Serialize(s) })
		c.Duplicate = c.duplicateByRoundTrip
		return c, true, nil
	case interface{ plainLayout() }:
		c, err = plainCodec[T]()
		return c, true, err
	}
	return c, false, nil
}

// duplicateByRoundTrip copies what c serializes. A value that cannot be written becomes the zero
// value, which no later comparison mistakes for it.
func (c Codec[T]) duplicateByRoundTrip(dst, src *T) {
	var duplicate, zero T
	p, err := c.Marshal(Packet{}, src)
	if err != nil || c.Unmarshal(p, &duplicate) != nil {
		duplicate = zero
	}
	*dst = duplicate
}

func plainCodec[T any]() (Codec[T], error) {
	size := binary.Size(new(T))
	t := reflect.TypeFor[T]()
	if size < 0 || !exported(t) {
		return Codec[T]{}, fmt.Errorf("%v has no plain layout: its fields must all be exported and of fixed size", t)
	}
	return Codec[T]{
		Write: func(v *T, w *Writer) {
			layout, err := binary.Append(nil, binary.LittleEndian, v)
			if err != nil {
				w.Reject("%v", err)
			}
			w.PutBytes(layout)
		},
		Read: func(v *T, r *Reader) {
			r.text = r.AppendBytes(r.text[:0], uint64(size))
			if _, err := binary.Decode(r.text, binary.LittleEndian, v); err != nil {
				r.Reject("%v", err)
			}
		},
		Duplicate: Assign[T],
	}, nil
}

// exported reports whether encoding/binary can set every field in t.
func exported(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return exported(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Name != "_" && (!f.IsExported() || !exported(f.Type)) {
				return false
			}
		}
	}
	return true
}

// builtinCodec returns a Codec[T], or nil.
func builtinCodec[T any]() any {
	switch any(new(T)).(type) {
	case *bool:
		return scalar(func(v *bool, s Stream) { s.Bool(v) })
	case *int8:
		return integer[int8](8)
	case *int16:
		return integer[int16](16)
	case *int32:
		return integer[int32](32)
	case *int64:
		return integer[int64](64)
	case *int:
		return integer[int](64)
	case *uint8:
		return integer[uint8](8)
	case *uint16:
		return integer[uint16](16)
	case *uint32:
		return integer[uint32](32)
	case *uint64:
		return integer[uint64](64)
	case *uint:
		return integer[uint](64)
	case *float32:
		return scalar(func(v *float32, s Stream) { s.Float32(v) })
	case *float64:
		return scalar(func(v *float64, s Stream) { s.Float64(v) })
	case *string:
		return scalar(func(v *string, s Stream) { s.String(v, math.MaxInt) })
	case *[]byte:
		c := Streamed(func(v *[]byte, s Stream) { s.Bytes(v, math.MaxInt) })
		c.Duplicate = func(dst, src *[]byte) { *dst = append((*dst)[:0], *src...) }
		return c
	}
	return nil
}

func scalar[T any](serialize func(*T, Stream)) Codec[T] {
	c := Streamed(serialize)
	c.Duplicate = Assign[T]
	return c
}

func integer[T Integer](width int) Codec[T] {
	return scalar(func(v *T, s Stream) { Bits(s, v, width) })
}
