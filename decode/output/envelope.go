package output

import (
	"net/netip"
	"strconv"
	"time"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/jsontext"
	"github.com/pktool/pktool/schema/types"
)

// envelope writes where and when a message came from. It keeps the text of recent addresses and times.
type envelope struct {
	addresses [256]cachedAddress
	second    int64
	clock     []byte // second, as far as "2023-11-14T22:13:20"
}

type cachedAddress struct {
	address netip.AddrPort
	text    []byte
}

// address returns the text of a valid address, until the next call.
func (e *envelope) address(a netip.AddrPort) []byte {
	slot := &e.addresses[byte(a.Port())^byte(a.Port()>>8)^a.Addr().As16()[15]]
	if slot.address != a {
		slot.address, slot.text = a, a.AppendTo(slot.text[:0])
	}
	return slot.text
}

// appendTime appends t in UTC, as [time.RFC3339Nano] does.
func (e *envelope) appendTime(dst []byte, t time.Time) []byte {
	dst = e.appendFixedTime(dst, t)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	if dst[len(dst)-1] == '.' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, 'Z')
}

// appendFixedTime appends t in UTC, with all nine digits of its fraction and no zone.
func (e *envelope) appendFixedTime(dst []byte, t time.Time) []byte {
	if second := t.Unix(); second != e.second || e.clock == nil {
		e.second, e.clock = second, t.UTC().AppendFormat(e.clock[:0], "2006-01-02T15:04:05")
	}
	dst = append(dst, e.clock...)
	point := len(dst)
	dst = strconv.AppendInt(dst, int64(1e9+t.Nanosecond()), 10)
	dst[point] = '.'
	return dst
}

// appendRecordStart opens a record, and appends its keys up to "channel".
func (e *envelope) appendRecordStart(dst []byte, m *decode.Message) []byte {
	dst = append(dst, '{')
	if m.File != "" {
		dst = append(jsontext.AppendString(append(dst, `"file":`...), []byte(m.File)), ',')
	}
	dst = strconv.AppendInt(append(dst, `"frame":`...), int64(m.Frame), 10)
	if !m.Time.IsZero() {
		dst = append(e.appendTime(append(dst, `,"time":"`...), m.Time), '"')
	}
	if m.Src.IsValid() {
		dst = append(append(append(dst, `,"src":"`...), e.address(m.Src)...), '"')
	}
	if m.Dst.IsValid() {
		dst = append(append(append(dst, `,"dst":"`...), e.address(m.Dst)...), '"')
	}
	if m.From != types.UnknownSender {
		dst = append(append(append(dst, `,"from":"`...), m.From.String()...), '"')
	}
	if m.Channel >= 0 {
		dst = strconv.AppendInt(append(dst, `,"channel":`...), int64(m.Channel), 10)
	}
	return dst
}
