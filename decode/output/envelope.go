package output

import (
	"net/netip"
	"time"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/schema/types"
)

// envelope writes where and when a message came from. It keeps the text of recent addresses, flows, types and times.
type envelope struct {
	addresses [256]cachedAddress
	flows     [256]cachedFlow
	types     [64]cachedType
	second    int64
	clock     []byte // second, as far as "2023-11-14T22:13:20"
}

type cachedAddress struct {
	address netip.AddrPort
	text    []byte
}

type cachedFlow struct {
	src, dst netip.AddrPort
	from     types.Sender
	keys     []byte
}

type cachedType struct {
	of  *types.Type
	key []byte
}

// address returns the text of a valid address, until the next call.
func (e *envelope) address(a netip.AddrPort) []byte {
	slot := &e.addresses[byte(a.Port())^byte(a.Port()>>8)^a.Addr().As16()[15]]
	if slot.address != a {
		slot.address = a
		slot.text = a.AppendTo(slot.text[:0])
	}
	return slot.text
}

// appendSecond appends t in UTC, without its fraction and its zone.
func (e *envelope) appendSecond(dst []byte, t time.Time) []byte {
	second := t.Unix()
	if second != e.second || e.clock == nil {
		e.second = second
		e.clock = t.UTC().AppendFormat(e.clock[:0], "2006-01-02T15:04:05")
	}
	return append(dst, e.clock...)
}

// appendTime appends t in UTC, as [time.RFC3339Nano] does.
func (e *envelope) appendTime(dst []byte, t time.Time) []byte {
	dst, room := jsontext.RoomAfter(e.appendSecond(dst, t))
	size := jsontext.PutFraction(room, 0, uint64(t.Nanosecond()), 9)
	return append(dst[:len(dst)+size], 'Z')
}

// appendFixedTime appends t in UTC with six places, which keeps columns in line.
func (e *envelope) appendFixedTime(dst []byte, t time.Time) []byte {
	dst = e.appendSecond(dst, t)
	point := len(dst)
	// The leading 1 keeps the zeros after it, and then gives its place to the point.
	dst = jsontext.AppendInt(dst, 1e6+t.Nanosecond()/1e3)
	dst[point] = '.'
	return append(dst, 'Z')
}

// appendRecordStart opens a record, and appends its keys up to "channel".
func (e *envelope) appendRecordStart(dst []byte, m *decode.Message) []byte {
	dst = append(dst, '{')
	if m.File != "" {
		dst = append(dst, `"file":`...)
		dst = jsontext.AppendString(dst, []byte(m.File))
		dst = append(dst, ',')
	}
	dst = jsontext.AppendInt(append(dst, `"frame":`...), m.Frame)
	if !m.Time.IsZero() {
		dst = append(dst, `,"time":"`...)
		dst = e.appendTime(dst, m.Time)
		dst = append(dst, '"')
	}
	dst = append(dst, e.flowKeys(m)...)
	if m.Channel >= 0 {
		dst = jsontext.AppendInt(append(dst, `,"channel":`...), m.Channel)
	}
	return dst
}

// flowKeys returns a record's "src", "dst" and "from", each after a comma, until the next call.
func (e *envelope) flowKeys(m *decode.Message) []byte {
	slot := &e.flows[(uint(m.Src.Port())+31*uint(m.Dst.Port()))%uint(len(e.flows))]
	if slot.src == m.Src && slot.dst == m.Dst && slot.from == m.From {
		return slot.keys
	}
	keys := slot.keys[:0]
	if m.Src.IsValid() {
		keys = appendPlainKey(keys, `,"src":`, e.address(m.Src))
	}
	if m.Dst.IsValid() {
		keys = appendPlainKey(keys, `,"dst":`, e.address(m.Dst))
	}
	if m.From != types.UnknownSender {
		keys = appendPlainKey(keys, `,"from":`, m.From.String())
	}
	*slot = cachedFlow{m.Src, m.Dst, m.From, keys}
	return keys
}

// appendPlainKey appends a key and, in quotes, a text that needs no escapes.
func appendPlainKey[Text string | []byte](dst []byte, key string, text Text) []byte {
	dst = append(dst, key...)
	dst = append(dst, '"')
	dst = append(dst, text...)
	return append(dst, '"')
}

// typeKey returns a record's "type" after a comma, or nothing if the message has none.
func (e *envelope) typeKey(r *decode.Result) []byte {
	if r.Type == nil {
		return nil
	}
	slot := &e.types[uint(r.Type.ID)%uint(len(e.types))]
	if slot.of != r.Type {
		slot.of = r.Type
		slot.key = jsontext.AppendString([]byte(`,"type":`), []byte(r.TypeName))
	}
	return slot.key
}
