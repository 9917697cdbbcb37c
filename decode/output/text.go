package output

import (
	"fmt"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// palette holds the styles of the formats for people. Without colour they are all empty.
type palette struct {
	heading, aside, name, number, text, symbol, failure terminal.Style
}

var colours = palette{
	heading: terminal.Bold, aside: terminal.Faint, name: terminal.Blue,
	number: terminal.Cyan, text: terminal.Green, symbol: terminal.Yellow, failure: terminal.Red,
}

// startHeading turns on the heading's style, and writes the input and the frame.
func (p *printer) startHeading(r *decode.Result) {
	p.write(string(p.style.heading))
	if r.File != "" {
		p.write(terminal.Escape(r.File) + "  ")
	}
	p.write("frame ")
	p.writeInt(r.Frame)
}

// heading writes "frame 12  2023-11-14T22:13:20.125000Z  127.0.0.1:7777 → 127.0.0.1:50000  server  Snapshot  419 bytes".
func (p *printer) heading(r *decode.Result) {
	p.startHeading(r)
	if !r.Time.IsZero() {
		p.write("  ")
		p.buffer = p.appendFixedTime(p.buffer, r.Time)
	}
	if r.Src.IsValid() && r.Dst.IsValid() {
		p.write("  ")
		p.buffer = append(p.buffer, p.address(r.Src)...)
		p.write(" → ")
		p.buffer = append(p.buffer, p.address(r.Dst)...)
	}
	if r.From != types.UnknownSender {
		p.write("  " + r.From.String())
	}
	if r.Channel >= 0 {
		p.write("  channel ")
		p.writeInt(r.Channel)
	}
	if r.Type != nil {
		p.write("  " + terminal.Escape(r.TypeName))
	}
	p.write("  " + terminal.Plural(len(r.Payload), "byte") + p.style.heading.End())
}

// isLeaf reports whether a node's value is shown as one word, not through its items.
func isLeaf(n codec.Node) bool { return !wire.IsContainer(n.Type().Kind) }

// leaf writes a value as a schema would: an enum's bare name, hex"00ff" for bytes, otherwise its JSON.
func (p *printer) leaf(n codec.Node) {
	t := n.Type()
	style := p.style.number
	switch {
	case t.Kind == types.Enum && t.Member(n.Int()) >= 0:
		p.paint(p.style.symbol, terminal.Escape(t.Members[t.Member(n.Int())].Name))
		return
	case t.Kind == types.Bytes || t.Kind == types.Pad || t.Kind == types.Opaque:
		p.quotedHex(string(p.style.text)+"hex", n.Bytes(), p.style.text.End())
		return
	case t.Class() == types.TextClass:
		style = p.style.text
	case t.Kind == types.Bool || n.Null():
		style = p.style.symbol
	}
	p.write(string(style))
	p.spillingValue(n)
	p.write(style.End())
}

func (p *printer) failure(r *decode.Result) {
	p.paint(p.style.failure, terminal.Escape(fmt.Sprintf("error (%s): %s", r.Err.Kind, r.Err)))
}

// line prints a message on one line: its heading, then `seq=3 entities=[{id=65 kind=npc} …]`.
func (p *printer) line(r *decode.Result) {
	p.heading(r)
	root := r.Root()
	switch {
	case root.Type().Kind == types.Struct:
		p.write("  ")
		p.inlineItems(root)
	case root.Exists():
		p.write("  ")
		p.inline(root)
	}
	p.endLine(r, p.wantsPayload(r))
}

// endLine prints what follows the value in the line format.
func (p *printer) endLine(r *decode.Result, payload bool) {
	if payload {
		p.write("  ")
		p.writeHex(r.Payload)
	}
	if r.Err != nil {
		p.write("  ")
		p.failure(r)
	}
	p.write("\n")
}

func (p *printer) inline(n codec.Node) {
	if isLeaf(n) {
		p.leaf(n)
		return
	}
	brackets := bracketsOf(n)
	p.write(brackets[:1])
	p.inlineItems(n)
	p.write(brackets[1:])
}

func (p *printer) inlineItems(n codec.Node) {
	separator := ""
	for item := range n.Items() {
		p.write(separator)
		name := item.Field().Name
		if name != "" {
			p.paint(p.style.name, terminal.Escape(name))
			p.write("=")
		}
		p.inline(item)
		p.spill()
		separator = " "
	}
}

// hexLine prints a payload, unless it was not all captured or could not be encoded.
func (p *printer) hexLine(r *decode.Result) {
	if r.Missing == 0 && (r.Err == nil || !p.encoding) {
		p.writeHex(r.Payload)
		p.write("\n")
	}
	if p.encoding && r.Err == nil && p.leftOut == "" {
		p.leftOut = missingContext(r, readerKnows{channel: p.channel})
	}
}
