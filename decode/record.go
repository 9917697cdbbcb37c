package decode

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/schema/types"
)

// recordParser reads input records. What it returns is valid until the next record.
type recordParser struct {
	json   jsontext.Scanner
	skim   bool // see Source.skimValues
	record Record
	err    error // the first key with a bad value

	addresses [256]parsedAddress // recent ones, by a hash of their text
	typeNames [2]string          // the latest, and the one before it: each sender often has its own
}

type parsedAddress struct {
	text    string
	address netip.AddrPort
}

// longestKeptAddress is in bytes. A port may have any number of leading zeros.
const longestKeptAddress = 64

// parse fills m from one record, and appends the record's payload to payload. A null stands for an absent key.
func (p *recordParser) parse(line []byte, m *Message, payload []byte) ([]byte, error) {
	p.record = Record{}
	p.err = nil
	m.Record = &p.record
	p.json.Reset(line)
	if !p.json.Consume('{') {
		return payload, errors.New(`a record is a JSON object on one line, such as {"payload":"504b"} or {"value":{…}}`)
	}
	for more := p.json.Peek() != '}'; more; more = p.json.Consume(',') {
		key := p.json.String()
		p.json.Expect(':')
		p.json.Peek()
		if string(key) != "value" && p.json.Peek() == 'n' && p.json.Literal("null") {
			continue
		}
		switch string(key) {
		case "value":
			p.record.valueOffset = p.json.Pos()
			if p.skim {
				p.record.Value = p.json.Skim()
			} else {
				p.record.Value = p.json.Value()
			}
		case "baseline":
			p.record.Baseline = p.json.Value()
		case "variants":
			p.record.Variants = p.json.Value()
		case "error":
			p.record.Error = p.json.Value()
		case "payload":
			var err error
			payload, err = appendHex(payload[:0], p.text("payload"))
			if err != nil {
				p.reject("payload", err.Error())
			}
			p.record.HasPayload = true
		case "type":
			p.record.Type = p.typeName()
		case "arguments":
			m.Arguments = string(p.json.Value())
		case "time":
			m.Time = p.time()
		case "src":
			m.Src = p.address("src")
		case "dst":
			m.Dst = p.address("dst")
		case "from":
			m.From = p.sender()
		case "channel":
			m.Channel = p.count("channel")
		case "delivery":
			m.Delivery = string(p.text("delivery"))
		case "reconnects":
			m.Reconnects = p.count("reconnects")
		case "missing":
			m.Missing = p.count("missing")
		default:
			p.json.Value()
		}
	}
	p.json.Expect('}')
	if !p.json.End() {
		// A fault inside a skimmed value may show only after it.
		return payload, cmp.Or(p.record.malformedValue(), p.json.Err())
	}
	return payload, p.err
}

// malformedValue returns the syntax error in a value that was skimmed, if it has one.
func (r *Record) malformedValue() error {
	if r.Value == nil {
		return nil
	}
	var json jsontext.Scanner
	json.Reset(r.Value)
	json.Value()
	if err, ok := errors.AsType[*jsontext.SyntaxError](json.Err()); ok {
		err.Column += r.valueOffset
	}
	return json.Err()
}

// reject notes a key's bad value. Only the first is reported.
func (p *recordParser) reject(key, reason string) {
	if p.err == nil {
		p.err = fmt.Errorf("%s: %s", key, reason)
	}
}

func (p *recordParser) text(key string) []byte {
	if p.json.Peek() != '"' {
		p.reject(key, fmt.Sprintf("expected a string, found %.40s", p.json.Value()))
		return nil
	}
	return p.json.String()
}

// typeName reads "type", without allocating if it is one of the last two.
func (p *recordParser) typeName() string {
	names := &p.typeNames
	name := p.text("type")
	switch string(name) {
	case names[0]:
	case names[1]:
		names[0], names[1] = names[1], names[0]
	default:
		names[0], names[1] = string(name), names[0]
	}
	return names[0]
}

func (p *recordParser) count(key string) int {
	text := p.json.Value()
	n, err := strconv.ParseUint(string(text), 10, 31)
	if err != nil {
		p.reject(key, fmt.Sprintf("expected a whole number from 0, found %.40s", text))
	}
	return int(n)
}

func (p *recordParser) time() time.Time {
	text := p.text("time")
	var t time.Time
	if t.UnmarshalText(text) == nil {
		return t
	}
	// Other tools write lower case, a space for the T, or a zone without its colon.
	normal := strings.Replace(strings.ToUpper(string(text)), " ", "T", 1)
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if t, err := time.Parse(layout, normal); err == nil {
			return t
		}
	}
	p.reject("time", fmt.Sprintf("%.40q is not a time with a zone, such as 2023-11-14T22:13:20.125Z", text))
	return time.Time{}
}

func (p *recordParser) address(key string) netip.AddrPort {
	text := p.text(key)
	known := &p.addresses[xxhash.Sum64(text)%uint64(len(p.addresses))]
	if known.address.IsValid() && known.text == string(text) {
		return known.address
	}
	written := string(text)
	address, err := netip.ParseAddrPort(written)
	if err != nil || address.Addr().Zone() != "" {
		p.reject(key, fmt.Sprintf("%.60q is not an address and port, such as 127.0.0.1:7777 or [::1]:7777", text))
		return address
	}
	if len(written) <= longestKeptAddress {
		*known = parsedAddress{written, address}
	}
	return address
}

func (p *recordParser) sender() types.Sender {
	text := p.text("from")
	for _, sender := range [...]types.Sender{types.Client, types.Server} {
		if strings.EqualFold(string(text), sender.String()) {
			return sender
		}
	}
	p.reject("from", fmt.Sprintf("%.40q is neither client nor server", text))
	return types.UnknownSender
}
