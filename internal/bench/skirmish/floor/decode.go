package main

import (
	"errors"
	"hash/crc32"
	"math/bits"
)

// reader may run past a payload's end, into stale bytes. Its callers' loops are bounded, and finish notices.
type reader struct {
	pos uint
	bad bool
	buf [maxPayload + 8]byte
}

// peek returns at least 57 bits.
func (r *reader) peek() uint64 { return le.Uint64(r.buf[r.pos>>3%maxPayload:]) >> (r.pos & 7) }

func (r *reader) bits(n uint) uint64 {
	w := r.peek()
	r.pos += n
	return w & (1<<(n&63) - 1)
}

func (r *reader) flag() bool {
	r.pos++
	return r.buf[(r.pos-1)>>3%maxPayload]>>((r.pos-1)&7)&1 != 0
}

func (r *reader) require(ok bool) {
	if !ok {
		r.bad = true
	}
}

func (r *reader) upTo(most uint64, n uint) uint8 {
	v := r.bits(n)
	r.require(v <= most)
	return uint8(v)
}

func (r *reader) varint() (v uint64) {
	for shift := uint(0); shift < 64; shift += 7 {
		b := r.bits(8)
		v |= b & 127 << shift
		if b < 128 {
			r.require(shift < 63 || b < 2)
			return v
		}
	}
	r.bad = true
	return 0
}

func (r *reader) gamma() int {
	w := r.peek()
	k := uint(bits.TrailingZeros64(w | 1<<20))
	r.pos += 2*k + 1
	return int(1<<k | w>>(k+1)&(1<<k-1) - 1)
}

func signed18(w uint64) int32 { return int32(w<<14) >> 14 }

func (r *reader) vec() [3]int32 {
	w := r.bits(54)
	return [3]int32{signed18(w), signed18(w >> 18), signed18(w >> 36)}
}

func (r *reader) text(m *message, width uint) {
	m.count = uint8(r.bits(width))
	for i := 0; i < int(m.count); i += 7 {
		le.PutUint64(m.text[i:], r.peek())
		r.pos += 8 * uint(min(7, int(m.count)-i))
	}
}

type move struct {
	yaw, pitch    uint32
	buttons       uint16
	mask, weapon  uint8
	forward, side int8
}

// message holds any member of the union.
type message struct {
	id, other                              uint64
	damage                                 int64
	at                                     [3]int32
	float                                  uint32
	tag, mask, count, armor, charge, width uint8
	flag                                   bool
	values                                 [31]uint16
	text                                   [264]byte
}

type unit struct {
	ammo                 uint64
	pos                  [3]int32
	id, yaw              uint16
	team, health, weapon uint8
	crouched             bool
}

type world struct {
	seq   int // plus one
	count int
	units [2 * maxUnits]unit
}

type connection struct {
	envelope [2]string // by sender
	sent     [32]*world
}

type packet struct {
	reader
	crc, ackBits uint32
	seq, ack     uint16
	tick         uint64
	count, base  int
	moves        [4]move
	messages     [15]message
	world, spare *world
}

func (p *packet) input() {
	p.count = int(p.bits(2)) + 1
	for i := range p.moves[:p.count] {
		m := &p.moves[i]
		m.mask = uint8(p.bits(4))
		if m.mask&1 != 0 {
			w := p.bits(16)
			m.forward, m.side = int8(w), int8(w>>8)
		}
		if m.mask&2 != 0 {
			m.yaw, m.pitch = uint32(p.bits(32)), uint32(p.bits(32))
		}
		if m.mask&4 != 0 {
			m.buttons = uint16(p.bits(10))
		}
		if m.mask&8 != 0 {
			m.weapon = p.upTo(5, 3)
		}
	}
}

func (r *reader) message(m *message) {
	m.tag = r.upTo(5, 3)
	switch m.tag {
	case 0:
		m.id = r.varint()
		r.text(m, 8)
	case 1:
		m.id = r.bits(12)
		r.text(m, 5)
		m.at, m.float = r.vec(), uint32(r.bits(32))
	case 2:
		m.id, m.other = r.varint(), r.varint()
		v := r.varint()
		m.damage, m.flag = int64(v>>1)^-int64(v&1), r.flag()
		if m.flag {
			m.at = r.vec()
		}
	case 3:
		m.id, m.mask = r.varint(), uint8(r.bits(6))
		if m.mask&1 != 0 {
			m.armor = uint8(r.bits(8))
		}
		if m.mask&2 != 0 {
			m.float = uint32(r.bits(32))
		}
		if m.mask&4 != 0 {
			m.other = r.varint()
		}
		if m.mask&8 != 0 {
			m.charge = uint8(r.bits(7))
		}
		if m.mask&16 != 0 {
			r.text(m, 5)
		}
		if m.mask&32 != 0 {
			m.flag = r.flag()
		}
	case 4:
		m.width, m.count = uint8(r.bits(4))+1, uint8(r.bits(5))
		for i := range m.values[:m.count] {
			m.values[i] = uint16(r.bits(uint(m.width)))
		}
	}
}

func (r *reader) unit(u *unit) {
	w := r.bits(14)
	u.id, u.team, u.pos = uint16(w&4095), uint8(w>>12), r.vec()
	w = r.bits(22)
	u.yaw, u.health, u.weapon = uint16(w&4095), uint8(w>>12&127), uint8(w>>19)
	u.ammo, u.crouched = r.varint(), r.flag()
	r.require(u.team <= 2 && u.health <= 100 && u.weapon <= 5)
}

func (r *reader) unitChange(u *unit) {
	if r.flag() {
		u.id = uint16(r.bits(12))
	}
	if r.flag() {
		u.team = r.upTo(2, 2)
	}
	if r.flag() {
		for i := range u.pos {
			w := r.peek()
			if w&1 != 0 {
				u.pos[i] = signed18(w >> 1)
				r.pos += 18
			}
			r.pos++
		}
	}
	if r.flag() {
		u.yaw = uint16(r.bits(12))
	}
	if r.flag() {
		u.health = r.upTo(100, 7)
	}
	if r.flag() {
		u.weapon = r.upTo(5, 3)
	}
	if r.flag() {
		u.ammo = r.varint()
	}
	u.crouched = u.crouched != r.flag()
}

// editScript reads into w a change of the list old.
func (r *reader) editScript(w *world, old []unit) {
	n := 0
	for {
		kept := r.gamma()
		r.require(kept <= len(old))
		kept = min(kept, len(old))
		if kept > 0 {
			n += copy(w.units[n:], old[:kept])
		}
		if kept == len(old) {
			break
		}
		if !r.flag() {
			w.units[n] = old[kept]
			r.unitChange(&w.units[n])
			n++
		}
		old = old[kept+1:]
	}
	added := r.gamma()
	r.require(n+added <= maxUnits)
	w.count = min(n+added, maxUnits)
	for ; n < w.count; n++ {
		r.unit(&w.units[n])
	}
	var seen [64]uint64
	for i := range w.units[:n] {
		id := w.units[i].id & 4095
		r.require(seen[id>>6]>>(id&63)&1 == 0)
		seen[id>>6] |= 1 << (id & 63)
	}
	if !r.flag() {
		return
	}
	unordered := w.units[maxUnits:]
	copy(unordered, w.units[:n])
	for at, placed := 0, uint64(0); at < n; {
		first, length := r.gamma(), r.gamma()+1
		run := uint64(1<<length-1) << first
		r.require(first+length <= n && placed&run == 0)
		if r.bad {
			return
		}
		at, placed = at+copy(w.units[at:], unordered[first:first+length]), placed|run
	}
}

func (p *packet) update(c *connection) {
	p.count = int(p.bits(4))
	for i := range p.messages[:p.count] {
		p.message(&p.messages[i])
	}
	var old []unit
	p.base = -1
	if p.flag() {
		p.base = int(p.bits(16))
		w := c.sent[p.base%len(c.sent)]
		if w != nil && w.seq == p.base+1 {
			old = w.units[:w.count]
		} else {
			p.bad = true
		}
	}
	p.world = p.spare
	if p.world == nil {
		p.world = new(world)
	}
	worldChanged := p.flag()
	if worldChanged && p.flag() {
		p.editScript(p.world, old)
	} else {
		p.world.count = copy(p.world.units[:], old)
	}
	slot := &c.sent[int(p.seq)%len(c.sent)]
	p.world.seq, p.spare, *slot = int(p.seq)+1, *slot, p.world
}

func (p *packet) decode(b []byte, c *connection, fromServer bool) error {
	if len(b) < 12 || len(b) > maxPayload {
		return errors.New("bad length")
	}
	p.crc = le.Uint32(b)
	if p.crc != crc32.ChecksumIEEE(b[4:]) {
		return errors.New("wrong CRC")
	}
	copy(p.buf[:], b)
	p.seq, p.ack, p.ackBits, p.pos = le.Uint16(b[4:]), le.Uint16(b[6:]), le.Uint32(b[8:]), 96
	p.tick = p.varint()
	if fromServer {
		p.update(c)
	} else {
		p.input()
	}
	padding := p.bits(-p.pos & 7)
	if p.bad || padding != 0 || p.pos != 8*uint(len(b)) {
		return errors.New("malformed, or its baseline is unknown")
	}
	return nil
}
