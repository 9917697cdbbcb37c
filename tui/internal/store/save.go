package store

import (
	"bufio"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"path/filepath"
	"strings"
	"time"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/outfile"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/internal/pipeline/capturewriter"
)

// FitsCapture reports whether a message can be saved in a pcapng file and read back with the same schema.
// The error says why not.
func (c *Capture) FitsCapture(m *decode.Message) error {
	protocol := &c.Schema().Protocol
	hasExtras := m.Record != nil && (m.Record.Baseline != nil || m.Record.Variants != nil)
	switch {
	case !transport.HasPeers(protocol):
		return fmt.Errorf("pktool cannot wrap messages in %s: save as .jsonl", protocol.Transport)
	case !m.Src.IsValid() || !m.Dst.IsValid():
		return errors.New("a .pcapng needs addresses, which the input lacks: save as .jsonl")
	case m.Channel >= 0 && transport.IsWritten(protocol) || hasExtras:
		return errors.New("a .pcapng has no place for a channel, a baseline or variants: save as .jsonl")
	}
	return nil
}

// Save writes the first count messages of a list, with their edits, in the format that the path's extension names.
// It leaves what was at the path unless it succeeds, and refuses to replace one of protected.
func (c *Capture) Save(ctx context.Context, path string, list *List, count int, protected []string) error {
	var format func(io.Writer) (write func(*decode.Message) error, flush func() error)
	switch strings.ToLower(filepath.Ext(path)) {
	case ".pcapng":
		format = c.asCapture
	case ".jsonl":
		format = asRecords
	default:
		return errors.New("end the name with .pcapng or .jsonl")
	}
	file, err := outfile.Create(path, protected)
	if err != nil {
		return err
	}
	defer file.Abort()
	cursor := c.NewCursor()
	write, flush := format(file)
	for row := range count {
		m, err := cursor.Read(list.At(row))
		if err != nil {
			return err
		}
		if err := errors.Join(write(m), ctx.Err()); err != nil {
			return fmt.Errorf("frame %d: %w", m.Frame, err)
		}
	}
	if err := flush(); err != nil {
		return err
	}
	return file.Commit()
}

func (c *Capture) asCapture(w io.Writer) (write func(*decode.Message) error, flush func() error) {
	writer, err := capturewriter.New(w, c.Pipeline)
	if err != nil {
		return c.FitsCapture, func() error { return err }
	}
	return func(m *decode.Message) error {
		if err := c.FitsCapture(m); err != nil {
			return err
		}
		return writer.Write(m)
	}, writer.Close
}

// record has the keys from which every command can read a message back.
type record struct {
	Frame      int             `json:"frame"`
	Time       time.Time       `json:"time,omitzero"`
	Src        netip.AddrPort  `json:"src,omitzero"`
	Dst        netip.AddrPort  `json:"dst,omitzero"`
	From       string          `json:"from,omitempty"`
	Channel    *int            `json:"channel,omitempty"`
	Delivery   string          `json:"delivery,omitempty"`
	Reconnects int             `json:"reconnects,omitempty"`
	Type       string          `json:"type,omitempty"`
	Arguments  json.RawMessage `json:"arguments,omitempty"`
	Missing    int             `json:"missing,omitempty"`
	Payload    string          `json:"payload"`
	Baseline   json.RawMessage `json:"baseline,omitempty"`
	Variants   json.RawMessage `json:"variants,omitempty"`
}

func asRecords(w io.Writer) (write func(*decode.Message) error, flush func() error) {
	buffered := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffered)
	return func(m *decode.Message) error {
		r := record{
			Frame:      m.Frame,
			Time:       m.Time,
			Src:        m.Src,
			Dst:        m.Dst,
			From:       m.From.String(),
			Delivery:   m.Delivery,
			Reconnects: m.Reconnects,
			Type:       m.Delivered,
			Arguments:  json.RawMessage(m.Arguments),
			Missing:    m.Missing,
			Payload:    hex.EncodeToString(m.Payload),
		}
		if m.Channel >= 0 {
			r.Channel = &m.Channel
		}
		if m.Record != nil {
			r.Type, r.Baseline, r.Variants = m.Record.Type, m.Record.Baseline, m.Record.Variants
		}
		return encoder.Encode(r)
	}, buffered.Flush
}
