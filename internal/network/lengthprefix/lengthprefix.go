// Package lengthprefix reads and writes the length that a tcp(T) transport puts before each message.
package lengthprefix

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// longest is the most bytes in a prefix.
const longest = 16

// Codec is for one integer type. It is not safe for concurrent use.
type Codec struct {
	t       *types.Type
	parser  *codec.Parser
	decoder *codec.Decoder
	encoder *codec.Encoder
	length  codec.Value
}

// New returns the codec of a prefix of type t.
func New(c *codec.Codec, t *types.Type) *Codec {
	var limits codec.Limits
	return &Codec{t: t, parser: c.NewParser(limits), decoder: c.NewDecoder(limits), encoder: c.NewEncoder(limits)}
}

// Read reads the prefix at the start of a stream, and returns its size in bytes too. A size of 0 asks for more bytes.
func (c *Codec) Read(stream []byte) (length uint64, size int, err error) {
	for size = max(1, int(min(c.t.MinBits/8, longest))); size <= min(len(stream), longest); size++ {
		err := c.decoder.Decode(&c.length, c.t, stream[:size], nil)
		switch {
		case err == nil && c.length.Root().Int().Negative():
			return 0, 0, fmt.Errorf("the length is %s", c.length.Root())
		case err == nil:
			return c.length.Root().Int().Uint64(), size, nil
		case err.Kind != bitio.Truncated:
			return 0, 0, errors.New(err.Message)
		}
	}
	if len(stream) >= longest {
		return 0, 0, errors.New(plural.Sprintf("the length takes more than %d bytes", longest))
	}
	return 0, 0, nil
}

// Write returns the prefix of a length, which is valid until the next call.
func (c *Codec) Write(length uint64) ([]byte, error) {
	var prefix []byte
	err := c.parser.Parse(&c.length, c.t, strconv.AppendUint(nil, length, 10))
	if err == nil {
		prefix, err = c.encoder.Encode(c.t, c.length.Root(), nil)
	}
	if err != nil {
		return nil, errors.New("the length prefix: " + err.Message)
	}
	return prefix, nil
}

// AppendFrame appends a message to dst, after its prefix.
func (c *Codec) AppendFrame(dst, message []byte) ([]byte, error) {
	prefix, err := c.Write(uint64(len(message)))
	if err != nil {
		return nil, err
	}
	dst = append(dst, prefix...)
	return append(dst, message...), nil
}
