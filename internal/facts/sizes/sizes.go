// Package sizes reports how large a schema's types can be, and whether its messages fit the MTU.
package sizes

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// Report is what pktool check prints. Its JSON is a supported format.
type Report struct {
	MTU      int       `json:"mtu,omitempty"`
	Types    []Size    `json:"types"`
	Messages []Message `json:"messages"`
	// Losses are the types whose messages do not come back the same from their JSON.
	Losses []wire.Loss `json:"losses,omitempty"`
}

// Size bounds a type on the wire. The largest size is nil when there is none.
type Size struct {
	Name     string `json:"name"`
	MinBits  int64  `json:"min_bits"`
	MaxBits  *int64 `json:"max_bits"`
	MinBytes int64  `json:"min_bytes"`
	MaxBytes *int64 `json:"max_bytes"`
}

// Message is a root of the protocol.
type Message struct {
	Size
	From string `json:"from,omitempty"` // empty when both sides send it
	Fits *bool  `json:"fits,omitempty"` // whether the largest does; nil without an MTU
}

// Of measures a schema. An mtu of 0 stands for the protocol's.
func Of(schema *types.Schema, mtu int) Report {
	protocol := &schema.Protocol
	report := Report{MTU: cmp.Or(mtu, protocol.MTU), Types: []Size{}, Messages: []Message{}}
	own := protocol.Roots()
	for _, declared := range schema.Declared {
		own = append(own, declared.Type)
		report.Types = append(report.Types, sizeOf(declared.Name, declared.Type))
	}
	for _, root := range protocol.Roots() {
		message := Message{Size: sizeOf(schema.NameOf(root), root)}
		if root != protocol.Server {
			message.From = types.Client.String()
		} else if root != protocol.Client {
			message.From = types.Server.String()
		}
		if report.MTU > 0 {
			message.Fits = new(message.MaxBytes != nil && *message.MaxBytes <= int64(report.MTU))
		}
		report.Messages = append(report.Messages, message)
	}
	report.Losses = wire.Losses(own...)
	return report
}

func sizeOf(name string, t *types.Type) Size {
	size := Size{Name: name, MinBits: t.MinBits, MinBytes: wholeBytes(t.MinBits)}
	if t.MaxBits != types.Unbounded {
		size.MaxBits, size.MaxBytes = new(t.MaxBits), new(wholeBytes(t.MaxBits))
	}
	return size
}

// wholeBytes rounds up. It does not add 7 first, which could overflow.
func wholeBytes(bits int64) int64 { return bits/8 + min(bits%8, 1) }

// Fits reports whether no message can pass the MTU.
func (r Report) Fits() bool {
	return !slices.ContainsFunc(r.Messages, func(m Message) bool { return m.Fits != nil && !*m.Fits })
}

// Print writes a table of the types, then a line for each message.
func (r Report) Print(w io.Writer) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "type\tbits\tbytes")
	for _, size := range r.Types {
		bits := span(size.MinBits, size.MaxBits)
		bytes := span(size.MinBytes, size.MaxBytes)
		fmt.Fprintf(table, "%s\t%s\t%s\n", terminal.Escape(size.Name), bits, bytes)
	}
	table.Flush()
	if len(r.Messages) > 0 {
		text.WriteString("\n")
	}
	for _, m := range r.Messages {
		size := span(m.MinBytes, m.MaxBytes) + " bytes"
		if m.MinBytes == 1 && m.MaxBytes != nil && *m.MaxBytes == 1 {
			size = "1 byte"
		}
		subject := strings.TrimSpace(m.From + " message")
		fmt.Fprintf(&text, "a %s is %s: %s%s\n", subject, terminal.Escape(m.Name), size, r.verdict(m))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (r Report) verdict(m Message) string {
	mtu := " the MTU of " + terminal.Count(r.MTU)
	switch {
	case m.Fits == nil:
		return ""
	case *m.Fits:
		return ", which always fits" + mtu
	case m.MinBytes > int64(r.MTU):
		return ", which never fits" + mtu
	default:
		return ", which may exceed" + mtu
	}
}

func span(least int64, most *int64) string {
	switch {
	case most == nil:
		return terminal.Count(least) + " or more"
	case *most == least:
		return terminal.Count(least)
	}
	return terminal.Count(least) + " to " + terminal.Count(*most)
}
