package wire

import (
	"bytes"
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
)

// Charset is a text encoding that a schema names by its IANA name. It is not safe for concurrent use.
type Charset struct {
	Name    string // its preferred one
	Unit    int    // the bytes of a zero that ends text
	decoder *encoding.Decoder
	encoder *encoding.Encoder
}

// NewCharset returns the encoding of a name, or nil.
func NewCharset(name string) *Charset {
	known, err := ianaindex.IANA.Encoding(name)
	if err != nil || known == nil {
		return nil
	}
	c := &Charset{decoder: known.NewDecoder(), encoder: known.NewEncoder()}
	c.Name, _ = ianaindex.IANA.Name(known)
	one, _ := c.encoder.String("a")
	two, _ := c.encoder.String("aa")
	c.Unit = max(len(two)-len(one), 1)
	return c
}

// Decode returns text in UTF-8, and reports whether that would encode to the same bytes.
func (c *Charset) Decode(text []byte) ([]byte, bool) {
	decoded, err := c.decoder.Bytes(text)
	if err != nil {
		return nil, false
	}
	again, err := c.encoder.Bytes(decoded)
	return decoded, err == nil && bytes.Equal(again, text)
}

// Encode returns UTF-8 text in the encoding, or names the first character that it lacks.
func (c *Charset) Encode(text []byte) ([]byte, error) {
	encoded, err := c.encoder.Bytes(text)
	if err == nil {
		return encoded, nil
	}
	for _, r := range string(text) {
		_, lacks := c.encoder.String(string(r))
		if lacks != nil {
			return nil, fmt.Errorf("%s has no %U", c.Name, r)
		}
	}
	return nil, err
}
