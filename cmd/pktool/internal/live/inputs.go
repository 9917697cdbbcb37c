package live

import (
	"io"
	"net/netip"
	"os"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/outfile"
	"github.com/pktool/pktool/schema/types"
)

type sizedReader interface {
	io.ReaderAt
	Size() int64
}

// keepInputs makes every input readable more than once, by copying pipes to temporary files.
func (r *replay) keepInputs() error {
	r.Inputs = slices.Clone(r.Inputs)
	for i, input := range r.Inputs {
		if _, ok := input.Reader.(sizedReader); ok {
			continue
		}
		if input.Reader == nil {
			info, err := os.Stat(input.Name)
			if err != nil || info.Mode().IsRegular() || info.IsDir() {
				continue // a file can be opened again, and the source reports one that cannot
			}
			pipe, err := os.Open(input.Name)
			if err != nil {
				return err
			}
			defer pipe.Close()
			input.Reader = pipe
		}
		kept, err := r.tempFile()
		if err != nil {
			return err
		}
		size, err := io.Copy(kept, input.Reader)
		if err != nil {
			return err
		}
		r.Inputs[i].Reader = io.NewSectionReader(kept, 0, size)
	}
	return nil
}

// tempFile returns a temporary file that lasts until the run ends.
func (r *replay) tempFile() (*os.File, error) {
	file, err := outfile.CreateTemp("pktool-")
	if err == nil {
		r.tempFiles = append(r.tempFiles, file)
	}
	return file, err
}

// rewoundInputs returns the inputs, each at its start.
func (r *replay) rewoundInputs() []decode.Input {
	inputs := slices.Clone(r.Inputs)
	for i, input := range inputs {
		if kept, ok := input.Reader.(sizedReader); ok {
			inputs[i].Reader = io.NewSectionReader(kept, 0, kept.Size())
		}
	}
	return inputs
}

// endsOf returns the addresses of a message's client and server.
func endsOf(m *decode.Message) (client, server netip.AddrPort) {
	if m.From == types.Server {
		return m.Dst, m.Src
	}
	return m.Src, m.Dst
}

// clientOf numbers a message's recorded client by its file and addresses, so that every pass over the input agrees.
func clientOf(m *decode.Message) int {
	client, server := endsOf(m)
	var room [64]byte
	key, _ := client.AppendBinary(room[:0])
	key, _ = server.AppendBinary(key)
	return int(xxhash.Sum64(append(key, m.File...)))
}
