package main

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// text is a short string of fixed size, which copies without a function call.
type text struct {
	chars [23]byte
	n     uint8
}

func newText(s string) (t text) {
	t.n = uint8(copy(t.chars[:], s))
	return t
}

// appendTo appends t to b, which must have room for all of t.
func (t *text) appendTo(b []byte) []byte {
	n := len(b)
	*(*[16]byte)(b[n : n+24]) = [16]byte(t.chars[:16])
	le.PutUint64(b[n+15:n+24], le.Uint64(t.chars[15:]))
	return b[:n+int(t.n)]
}

// A stepped number has few values, so each is formatted once, when it is first met.
var (
	hundredths [1 << 18]text
	tenths     [1 << 12]text
	smalls     [10000]uint64 // digits, with their count in the top byte
	quads      [10000]uint32 // four digits
	teams      = [4]text{newText("red"), newText("blue"), newText("neutral")}
	weapons    = [8]text{newText("knife"), newText("pistol"), newText("rifle"),
		newText("shotgun"), newText("sniper"), newText("rocket")}
)

func buildTables() {
	for i := range smalls {
		var digits [8]byte
		digits[7] = byte(len(strconv.AppendInt(digits[:0], int64(i), 10)))
		smalls[i] = le.Uint64(digits[:])
		quads[i] = uint32(0x30303030 | i/1000 | i/100%10<<8 | i/10%10<<16 | i%10<<24)
	}
}

func appendStep(b []byte, t *text, raw int32, perUnit float64) []byte {
	if t.n == 0 {
		t.n = uint8(len(strconv.AppendFloat(t.chars[:0], float64(raw)/perUnit, 'f', -1, 64)))
	}
	return t.appendTo(b)
}

func appendHundredths(b []byte, raw int32) []byte {
	return appendStep(b, &hundredths[raw&(1<<18-1)], raw, 100)
}

func appendUint(b []byte, v uint64) []byte {
	if v >= 1e4 {
		return le.AppendUint32(appendUint(b, v/1e4), quads[v%1e4])
	}
	return le.AppendUint64(b, smalls[v])[:len(b)+int(smalls[v]>>56)]
}

func appendFloat(b []byte, raw uint32) []byte {
	v := float64(math.Float32frombits(raw))
	size := math.Abs(v)
	if size == 0 || size >= 1e-6 && size < 1e21 {
		return strconv.AppendFloat(b, v, 'f', -1, 32)
	}
	b = strconv.AppendFloat(b, v, 'e', -1, 32)
	if b[len(b)-2] == '0' {
		b = append(b[:len(b)-2], b[len(b)-1])
	}
	return b
}

func appendVec(b []byte, v *[3]int32) []byte {
	b = appendHundredths(append(b, `{"x":`...), v[0])
	b = appendHundredths(append(b, `,"y":`...), v[1])
	return append(appendHundredths(append(b, `,"z":`...), v[2]), '}')
}

func appendText(b []byte, m *message) []byte {
	b = append(b, '"')
	for _, c := range m.text[:m.count] {
		if c < ' ' {
			b = fmt.Appendf(b, `\u%04x`, c)
		} else if c == '"' || c == '\\' {
			b = append(b, '\\', c)
		} else {
			b = append(b, c)
		}
	}
	return append(b, '"')
}

// closeList turns a list's last comma, if it has one, into its end.
func closeList(b []byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, ']')
}

func (p *packet) appendInput(b []byte) []byte {
	b = append(appendUint(append(b, `,"count":`...), uint64(p.count)), `,"moves":[`...)
	for i := range p.moves[:p.count] {
		m := &p.moves[i]
		b = appendUint(append(b, `{"mask":`...), uint64(m.mask))
		if m.mask&1 != 0 {
			b = appendHundredths(append(b, `,"forward":`...), int32(m.forward))
			b = appendHundredths(append(b, `,"side":`...), int32(m.side))
		}
		if m.mask&2 != 0 {
			b = appendFloat(append(b, `,"yaw":`...), m.yaw)
			b = appendFloat(append(b, `,"pitch":`...), m.pitch)
		}
		if m.mask&4 != 0 {
			b = appendUint(append(b, `,"buttons":`...), uint64(m.buttons))
		}
		if m.mask&8 != 0 {
			b = append(weapons[m.weapon&7].appendTo(append(b, `,"weapon":"`...)), '"')
		}
		b = append(b, "},"...)
	}
	return closeList(b)
}

func (m *message) appendTo(b []byte) []byte {
	switch m.tag {
	case 0:
		b = appendUint(append(b, `{"chat":{"player":`...), m.id)
		b = appendText(append(b, `,"text":`...), m)
	case 1:
		b = appendUint(append(b, `{"spawn":{"id":`...), m.id)
		b = appendText(append(b, `,"prefab":`...), m)
		b = appendVec(append(b, `,"at":`...), &m.at)
		b = appendFloat(append(b, `,"scale":`...), m.float)
	case 2:
		b = appendUint(append(b, `{"hit":{"attacker":`...), m.id)
		b = appendUint(append(b, `,"victim":`...), m.other)
		b = strconv.AppendInt(append(b, `,"damage":`...), m.damage, 10)
		b = append(b, `,"point":`...)
		if m.flag {
			b = appendVec(b, &m.at)
		} else {
			b = append(b, "null"...)
		}
	case 3:
		b = appendUint(append(b, `{"props":{"id":`...), m.id)
		b = appendUint(append(b, `,"mask":`...), uint64(m.mask))
		if m.mask&1 != 0 {
			b = appendUint(append(b, `,"armor":`...), uint64(m.armor))
		}
		if m.mask&2 != 0 {
			b = appendFloat(append(b, `,"speed":`...), m.float)
		}
		if m.mask&4 != 0 {
			b = appendUint(append(b, `,"owner":`...), m.other)
		}
		if m.mask&8 != 0 {
			b = appendHundredths(append(b, `,"charge":`...), int32(m.charge))
		}
		if m.mask&16 != 0 {
			b = appendText(append(b, `,"label":`...), m)
		}
		if m.mask&32 != 0 {
			b = strconv.AppendBool(append(b, `,"open":`...), m.flag)
		}
	case 4:
		b = appendUint(append(b, `{"scores":{"width":`...), uint64(m.width))
		b = append(appendUint(append(b, `,"count":`...), uint64(m.count)), `,"values":[`...)
		for _, v := range m.values[:m.count] {
			b = append(appendUint(b, uint64(v)), ',')
		}
		b = closeList(b)
	default:
		return append(b, `{"ping":null},`...)
	}
	return append(b, "}},"...)
}

func (p *packet) appendUpdate(b []byte) []byte {
	b = append(b, `,"messages":[`...)
	for i := range p.messages[:p.count] {
		b = p.messages[i].appendTo(b)
	}
	b = append(closeList(b), `,"base":`...)
	if p.base >= 0 {
		b = appendUint(b, uint64(p.base))
	} else {
		b = append(b, "null"...)
	}
	b = append(b, `,"world":{"units":[`...)
	for i := range p.world.units[:p.world.count] {
		u := &p.world.units[i]
		b = appendUint(append(b, `{"id":`...), uint64(u.id))
		b = teams[u.team&3].appendTo(append(b, `,"team":"`...))
		b = appendVec(append(b, `","pos":`...), &u.pos)
		b = appendStep(append(b, `,"yaw":`...), &tenths[u.yaw&4095], int32(u.yaw), 10)
		b = appendUint(append(b, `,"health":`...), uint64(u.health))
		b = weapons[u.weapon&7].appendTo(append(b, `,"weapon":"`...))
		b = appendUint(append(b, `","ammo":`...), u.ammo)
		if u.crouched {
			b = append(append(b, `,"crouched":`...), "true},"...)
		} else {
			b = append(append(b, `,"crouched":`...), "false},"...)
		}
	}
	return append(closeList(b), '}')
}

var second struct {
	unix uint32
	text []byte
}

func (p *packet) appendRecord(b []byte, d *datagram) []byte {
	if second.unix != d.seconds || second.text == nil {
		second.unix = d.seconds
		second.text = time.Unix(int64(d.seconds), 0).UTC().AppendFormat(second.text[:0], `,"time":"2006-01-02T15:04:05.`)
	}
	b = append(appendUint(append(b, `{"frame":`...), d.frame), second.text...)
	b = le.AppendUint32(le.AppendUint16(b, uint16(quads[d.micros/1e4%100]>>16)), quads[d.micros%1e4])
	for b[len(b)-1] == '0' {
		b = b[:len(b)-1]
	}
	if d.micros == 0 {
		b = b[:len(b)-1]
	}
	b = appendUint(append(b, d.envelope[d.sender]...), uint64(d.size))
	b = appendUint(append(b, `,"value":{"crc":`...), uint64(p.crc))
	b = appendUint(append(b, `,"seq":`...), uint64(p.seq))
	b = appendUint(append(b, `,"ack":`...), uint64(p.ack))
	b = appendUint(append(b, `,"ack_bits":`...), uint64(p.ackBits))
	b = appendUint(append(b, `,"tick":`...), p.tick)
	if d.sender == 1 {
		b = p.appendUpdate(b)
	} else {
		b = p.appendInput(b)
	}
	return append(b, "}}\n"...)
}
