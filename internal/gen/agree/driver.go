package agree

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
)

// Driver runs the generated code of one type. It takes an order and its arguments, and answers.
//
// Bytes are their count and then a word for each, and a value is as [layout] has it. An answer begins with 0 or, after a
// failure, it is the place of its kind in [kinds], counted from 1, with its bit, its path and its message.
type Driver func(request []uint64) (answer []uint64)

const (
	decodeOrder         = iota // bytes, a count of variants and the number of each. The answer is the value
	encodeOrder                // a value, of which a copy is encoded. The answer is bytes, a count of variants, and the copy
	forgetSentOrder            // empties the tables of the writer
	forgetReceivedOrder        // and those of the reader
)

var kinds = []bitio.Kind{
	bitio.Truncated, bitio.Range, bitio.Constant, bitio.Checksum, bitio.Check,
	bitio.Trailing, bitio.Limit, bitio.State, bitio.Value,
}

// words is what is still to be read of a request or an answer.
type words []uint64

func (w *words) next() (word uint64) {
	if len(*w) > 0 {
		word, *w = (*w)[0], (*w)[1:]
	}
	return word
}

func (w *words) bytes() []byte {
	data := make([]byte, w.next())
	for i := range data {
		data[i] = byte(w.next())
	}
	return data
}

func appendBytes(w []uint64, data []byte) []uint64 {
	w = append(w, uint64(len(data)))
	for _, b := range data {
		w = append(w, uint64(b))
	}
	return w
}

func (w *words) failure() *bitio.Error {
	kind := w.next()
	if kind == 0 {
		return nil
	}
	return &bitio.Error{Kind: kinds[kind-1], Bit: int(w.next()), Path: string(w.bytes()), Message: string(w.bytes())}
}

func failureWords(err *bitio.Error) []uint64 {
	w := []uint64{uint64(slices.Index(kinds, err.Kind) + 1), uint64(err.Bit)}
	return appendBytes(appendBytes(w, []byte(err.Path)), []byte(err.Message))
}

// Send writes a request or an answer to another process: its count of words and then those, in little-endian.
func Send(to io.Writer, message []uint64) error {
	return binary.Write(to, binary.LittleEndian, append([]uint64{uint64(len(message))}, message...))
}

// Receive reads what [Send] wrote.
func Receive(from *bufio.Reader) ([]uint64, error) {
	var count uint64
	if err := binary.Read(from, binary.LittleEndian, &count); err != nil {
		return nil, err
	}
	message := make([]uint64, count)
	return message, binary.Read(from, binary.LittleEndian, message)
}

// Serve answers requests until they end. The first word of each says which driver it is for.
func Serve(in io.Reader, out io.Writer, drivers ...Driver) {
	requests := bufio.NewReader(in)
	for {
		request, err := Receive(requests)
		if err != nil || Send(out, drivers[request[0]](request[1:])) != nil {
			return
		}
	}
}
