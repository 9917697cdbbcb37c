// Package transcode converts text between UTF-8, in which values hold it, and a type's encoding on the wire:
// Latin-1, UTF-16 in the type's bit order, or a charset that has an IANA name.
package transcode

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Converter keeps the charsets that it has met. The zero Converter is ready for use. It is not safe for concurrent use.
type Converter struct {
	charsets map[string]*wire.Charset
}

func (c *Converter) charset(t *types.Type) *wire.Charset {
	if c.charsets == nil {
		c.charsets = map[string]*wire.Charset{}
	}
	if c.charsets[t.Charset] == nil {
		c.charsets[t.Charset] = wire.NewCharset(t.Charset)
	}
	return c.charsets[t.Charset]
}

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func byteOrderOf(t *types.Type) byteOrder {
	if t.Order == bitio.MSBFirst {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// AppendDecoded appends text in the encoding of t, which is not UTF-8, as UTF-8. It reports whether the text was valid.
func (c *Converter) AppendDecoded(dst, text []byte, t *types.Type) ([]byte, bool) {
	switch t.Encoding {
	case types.Charset:
		decoded, valid := c.charset(t).Decode(text)
		return append(dst, decoded...), valid
	case types.Latin1:
		for _, b := range text {
			dst = utf8.AppendRune(dst, rune(b))
		}
		return dst, true
	}
	for order := byteOrderOf(t); len(text) >= 2; text = text[2:] {
		r := rune(order.Uint16(text))
		if utf16.IsSurrogate(r) {
			if len(text) < 4 {
				return dst, false
			}
			text = text[2:]
			r = utf16.DecodeRune(r, rune(order.Uint16(text)))
			if r == utf8.RuneError {
				return dst, false
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, true
}

// Encode returns UTF-8 text in the encoding of t, which is not UTF-8. It may append the result to scratch.
func (c *Converter) Encode(scratch *[]byte, text []byte, t *types.Type) ([]byte, error) {
	if t.Encoding == types.Charset {
		return c.charset(t).Encode(text)
	}
	dst := *scratch
	order := byteOrderOf(t)
	for _, r := range string(text) {
		switch {
		case t.Encoding == types.Latin1 && r > 0xff:
			return nil, fmt.Errorf("Latin-1 has no %U", r)
		case t.Encoding == types.Latin1:
			dst = append(dst, byte(r))
		case r > 0xffff:
			high, low := utf16.EncodeRune(r)
			dst = order.AppendUint16(dst, uint16(high))
			dst = order.AppendUint16(dst, uint16(low))
		default:
			dst = order.AppendUint16(dst, uint16(r))
		}
	}
	encoded := dst[len(*scratch):]
	*scratch = dst
	return encoded, nil
}

// Units returns the length that UTF-8 text has in the encoding of t, which is not UTF-8.
// That counts code units or, in a charset, bytes.
func (c *Converter) Units(text []byte, t *types.Type) (units int) {
	if t.Encoding == types.Charset {
		encoded, _ := c.charset(t).Encode(text) // writing the text will say what it lacks
		return len(encoded)
	}
	for _, r := range string(text) {
		units++
		if t.Encoding == types.UTF16 && r > 0xffff {
			units++
		}
	}
	return units
}

// LetterUnits returns the length of an ASCII letter.
func (c *Converter) LetterUnits(t *types.Type) int {
	if t.Encoding == types.Charset {
		return c.charset(t).Unit
	}
	return 1
}

// RuneUnits returns the length of a character, or 0 or less if it would not be read back as itself.
func (c *Converter) RuneUnits(r rune, t *types.Type) int {
	switch {
	case t.Encoding == types.UTF8:
		return utf8.RuneLen(r)
	case t.Encoding == types.Charset:
		encoded, _ := c.charset(t).Encode(utf8.AppendRune(nil, r))
		decoded, valid := c.charset(t).Decode(encoded)
		if valid && string(decoded) == string(r) {
			return len(encoded)
		}
	case r <= 0xff || t.Encoding == types.UTF16:
		return utf16.RuneLen(r)
	}
	return 0
}

// ZeroSize returns the bytes of the zero that ends a text.
func (c *Converter) ZeroSize(t *types.Type) int {
	if t.Encoding == types.Charset {
		return c.charset(t).Unit
	}
	return t.UnitBits() / 8
}

// BeforeZero returns encoded text up to its first code unit that is zero, or all of it.
func (c *Converter) BeforeZero(text []byte, t *types.Type) []byte {
	var zero [4]byte
	unit := c.ZeroSize(t)
	for at := 0; at+unit <= len(text); at += unit {
		if text[at] == 0 && bytes.Equal(text[at:at+unit], zero[:unit]) {
			return text[:at]
		}
	}
	return text
}
