package decode

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Input is a capture or a text of messages.
type Input struct {
	Name   string    // "-" is shown as standard input
	Reader io.Reader // if nil, the file called Name is opened when its turn comes
}

// Format says how an input holds its messages.
type Format string

// The formats. Text is UTF-8, or UTF-16 with a byte order mark.
const (
	Capture Format = "pcap"   // pcap or pcapng, plain or compressed
	Hex     Format = "hex"    // a message a line
	Base64  Format = "base64" // a message a line
	Records Format = "jsonl"  // a record a line
	Raw     Format = "raw"    // one message a file
)

// FormatOf returns the format that a file's name implies.
func FormatOf(name string) Format {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".hex":
		return Hex
	case ".b64", ".base64":
		return Base64
	case ".jsonl", ".ndjson":
		return Records
	case ".bin":
		return Raw
	}
	return Capture
}

func (f Format) check() error {
	switch f {
	case "", Capture, Hex, Base64, Records, Raw:
		return nil
	}
	return fmt.Errorf("unknown input format %q; choose pcap, hex, base64, jsonl or raw", string(f))
}

func (in Input) label() string {
	if in.Name == "-" {
		return "standard input"
	}
	return in.Name
}

// size returns the input's length in bytes, or -1 for a pipe, which may have to be waited for.
func (in Input) size() (int64, error) {
	var info fs.FileInfo
	var err error
	switch reader := in.Reader.(type) {
	case nil:
		info, err = os.Stat(in.Name)
	case *os.File:
		info, err = reader.Stat()
	case interface{ Size() int64 }:
		return reader.Size(), nil
	default:
		return -1, nil
	}
	switch {
	case err != nil:
		return 0, in.cannotRead(err)
	case info.IsDir():
		return 0, in.cannotRead(errors.New("it is a folder; name the files in it"))
	case !info.Mode().IsRegular():
		return -1, nil
	}
	return info.Size(), nil
}

func (in Input) cannotRead(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("cannot read %s: %w", in.label(), err)
}

// inputReader reads the current input for a source: it counts progress, and a failed read ends the run.
type inputReader struct {
	source *Source
	reader io.Reader
	file   *os.File // if the source opened it
	pipe   *pipe
}

func (s *Source) open() (*inputReader, error) {
	size, err := s.input.size()
	if err != nil {
		return nil, err
	}
	r := &inputReader{source: s, reader: s.input.Reader}
	if r.reader == nil {
		r.file, err = os.Open(s.input.Name)
		if err != nil {
			return nil, s.input.cannotRead(err)
		}
		r.reader = r.file
	}
	if size < 0 && s.options.Idle != nil {
		r.pipe = newPipe(r.reader, func() error {
			s.stop(s.options.Idle())
			return s.err
		})
		r.reader = r.pipe
	}
	return r, nil
}

func (r *inputReader) Read(p []byte) (int, error) {
	n, err := r.reader.Read(p)
	r.source.bytesRead.Add(int64(n))
	if err != nil && !errors.Is(err, io.EOF) {
		r.source.stop(r.source.input.cannotRead(err))
	}
	return n, err
}

func (r *inputReader) Close() {
	if r.pipe != nil {
		close(r.pipe.free)
	}
	if r.file != nil {
		r.file.Close()
	}
}
