package codec

import (
	"net/netip"
	"slices"
	"time"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Envelope is what a query knows of a message beside its value.
// An empty text, a zero time, an invalid address, an unknown sender and a nil error are absent.
type Envelope struct {
	File     string
	Frame    int
	Time     time.Time
	Start    time.Time // of the first message, which $elapsed counts from
	Src, Dst netip.AddrPort
	From     types.Sender
	Channel  int // -1 when there is none
	Size     int // bytes
	Type     string
	Error    *bitio.Error
	Copy     int // which copy of a client is being replayed, from 0
	Loop     int // which pass of a replay it is, from 0
}

func (e *Envelope) integer(name string) (types.Int, bool) {
	n, ok := 0, true
	switch name {
	case "$frame":
		n = e.Frame
	case "$size":
		n = e.Size
	case "$copy":
		n = e.Copy
	case "$loop":
		n = e.Loop
	case "$src.port":
		n = int(e.Src.Port())
		ok = e.Src.IsValid()
	case "$dst.port":
		n = int(e.Dst.Port())
		ok = e.Dst.IsValid()
	default:
		ok = e.Error != nil
		if ok && name == "$error.bit" {
			n = e.Error.Bit
		} else if ok {
			n = slices.IndexFunc(types.ErrorKindType.Members, func(m types.Member) bool { return m.Name == string(e.Error.Kind) })
		}
	}
	return types.Signed(int64(n)), ok
}

func (e *Envelope) float(name string) (float64, bool) {
	if name == "$elapsed" {
		return e.Time.Sub(e.Start).Seconds(), !e.Time.IsZero() && !e.Start.IsZero()
	}
	return types.Seconds(e.Time), !e.Time.IsZero()
}

func (e *Envelope) appendText(dst []byte, name string) ([]byte, bool) {
	switch name {
	case "$src":
		return e.Src.AppendTo(dst), e.Src.IsValid()
	case "$dst":
		return e.Dst.AppendTo(dst), e.Dst.IsValid()
	case "$src.ip":
		return e.Src.Addr().AppendTo(dst), e.Src.IsValid()
	case "$dst.ip":
		return e.Dst.Addr().AppendTo(dst), e.Dst.IsValid()
	case "$type":
		return append(dst, e.Type...), e.Type != ""
	case "$file":
		return append(dst, e.File...), e.File != ""
	}
	if e.Error == nil {
		return dst, false
	} else if name == "$error.path" {
		return append(dst, e.Error.Path...), true
	}
	return append(dst, e.Error.Message...), true
}
