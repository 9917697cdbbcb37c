package agree

import (
	"errors"
	"math"
	"reflect"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/replicate"
)

// GoComponent is one of a schema's components in generated Go.
type GoComponent struct {
	Name string
	Type reflect.Type
}

// GoDriver returns the driver of generated Go. It calls newCodec for each direction, and again when it wants empty tables.
func GoDriver[T any](newCodec func() replicate.Codec[T], components []GoComponent) Driver {
	writer, reader := newCodec(), newCodec()
	var received, duplicate T // they are reused, so that stale fields would show
	return func(request []uint64) []uint64 {
		in, out := visitor{components: components, in: request}, visitor{components: components, out: []uint64{0}}
		var err error
		switch in.in.next() {
		case decodeOrder:
			packet := replicate.Packet{Bytes: in.in.bytes()}
			for range in.in.next() {
				packet.Variants = append(packet.Variants, in.in.next())
			}
			err = reader.Unmarshal(packet, &received)
			out.visit(reflect.ValueOf(&received).Elem())
		case encodeOrder:
			var given T
			var packet replicate.Packet
			in.visit(reflect.ValueOf(&given).Elem())
			writer.Duplicate(&duplicate, &given)
			packet, err = writer.Marshal(packet, &duplicate)
			out.out = append(appendBytes(out.out, packet.Bytes), uint64(len(packet.Variants)))
			out.visit(reflect.ValueOf(&duplicate).Elem())
		case forgetSentOrder:
			writer = newCodec()
		case forgetReceivedOrder:
			reader = newCodec()
		}
		if failure, failed := errors.AsType[*bitio.Error](err); failed {
			return failureWords(failure)
		}
		return out.out
	}
}

// visitor fills values from words or, if it has some to add to, adds those of values.
type visitor struct {
	components []GoComponent
	in         words
	out        []uint64
}

// word returns the next word, or else adds and returns the one that it is given.
func (s *visitor) word(has uint64) uint64 {
	if s.out == nil {
		return s.in.next()
	}
	s.out = append(s.out, has)
	return has
}

func (s *visitor) flag(has bool) bool {
	if has {
		return s.word(1) != 0
	}
	return s.word(0) != 0
}

func (s *visitor) visit(v reflect.Value) {
	switch p := v.Addr().Interface().(type) {
	case *float32:
		*p = math.Float32frombits(uint32(s.word(uint64(math.Float32bits(*p)))))
	case *float64:
		*p = math.Float64frombits(s.word(math.Float64bits(*p)))
	case *bool:
		*p = s.flag(*p)
	case *string:
		text := []byte(*p)
		s.items(reflect.ValueOf(&text).Elem())
		*p = string(text)
	case *replicate.Variant:
		number, _ := (*p).(uint64)
		number = s.word(number)
		if number != 0 {
			*p = number
		}
	case *[]replicate.Variant:
		s.items(v)
		if s.flag(*p != nil) && *p == nil {
			*p = []replicate.Variant{}
		}
	case *replicate.NamedComponent:
		index := slices.IndexFunc(s.components, func(c GoComponent) bool { return c.Name == p.Name })
		c := s.components[s.word(uint64(index))]
		if p.Value == nil {
			*p = replicate.NamedComponent{Name: c.Name, Value: reflect.New(c.Type).Interface()}
		}
		s.visit(reflect.ValueOf(p.Value).Elem())
	default:
		s.visitKind(v)
	}
}

func (s *visitor) visitKind(v reflect.Value) {
	switch {
	case v.CanInt():
		v.SetInt(int64(s.word(uint64(v.Int()))))
	case v.CanUint():
		v.SetUint(s.word(v.Uint()))
	case v.Kind() == reflect.Slice:
		s.items(v)
	case v.Kind() == reflect.Struct:
		for field, part := range v.Fields() {
			if field.IsExported() {
				s.visit(part)
			}
		}
	case s.flag(!v.IsNil()):
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		s.visit(v.Elem())
	}
}

func (s *visitor) items(list reflect.Value) {
	count := int(s.word(uint64(list.Len())))
	if count != list.Len() {
		list.Set(reflect.MakeSlice(list.Type(), count, count))
	}
	for i := range count {
		s.visit(list.Index(i))
	}
}
