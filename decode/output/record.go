package output

import (
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/jsontext"
)

// record prints a message as a line of JSON. It carries on all that the next command in a pipe would need.
func (p *printer) record(r *decode.Result) {
	p.buffer = p.appendRecordStart(p.buffer, &r.Message)
	if r.Delivery != "" {
		p.stringKey(`,"delivery":`, r.Delivery)
	}
	if r.Reconnects > 0 {
		p.write(`,"reconnects":`)
		p.writeInt(r.Reconnects)
	}
	p.buffer = append(p.buffer, p.typeKey(r)...)
	// A connection that is written again needs its connect data, whether or not the schema reads that.
	if len(r.Context.Arguments) > 0 || r.Arguments != "" && r.Arguments != "[0]" {
		p.rawKey(`,"arguments":`, []byte(r.Arguments))
	}
	if p.encoding && r.Err != nil {
		p.rawKey(`,"value":`, r.Record.Value)
	} else {
		p.contents(r)
	}
	if r.Record != nil {
		p.rawKey(`,"baseline":`, r.Record.Baseline)
	}
	p.endRecord(r)
}

// endRecord prints the error, if there is one, and closes the record.
func (p *printer) endRecord(r *decode.Result) {
	if r.Err != nil {
		p.stringKey(`,"error":{"kind":`, string(r.Err.Kind))
		p.stringKey(`,"path":`, r.Err.Path)
		p.write(`,"bit":`)
		p.writeInt(r.Err.Bit)
		p.stringKey(`,"message":`, r.Err.Message)
		p.write("}")
	}
	p.write("}\n")
}

// contents prints the keys from "size" to "value".
func (p *printer) contents(r *decode.Result) {
	p.write(`,"size":`)
	p.writeInt(len(r.Payload))
	if r.Missing > 0 {
		p.write(`,"missing":`)
		p.writeInt(r.Missing)
	}
	if p.encoding || p.wantsPayload(r) {
		p.write(`,"payload":"`)
		p.writeHex(r.Payload)
		p.write(`"`)
	}
	variants := r.Context.Variants
	if len(variants) > 0 {
		p.rawKey(`,"variants":[`, variants[0])
		for _, variant := range variants[1:] {
			p.rawKey(",", variant)
		}
		p.write("]")
	}
	root := r.Root()
	if root.Exists() && !p.encoding {
		p.write(`,"value":`)
		p.value(r, root)
	}
}

// stringKey prints key as it is, punctuation and all, and then text as a JSON string.
func (p *printer) stringKey(key, text string) {
	p.buffer = jsontext.AppendString(append(p.buffer, key...), []byte(text))
}

// rawKey is stringKey for JSON text. It prints nothing if that is nil.
func (p *printer) rawKey(key string, json []byte) {
	if json != nil {
		p.buffer = jsontext.AppendCompact(append(p.buffer, key...), json)
	}
}
