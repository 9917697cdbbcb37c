package transport

import "encoding/binary"

// liteEvidence says how well a packet fits a version. It is stricter than reading is.
func liteEvidence(packet chunk, version liteVersion) evidence {
	data, size := packet.data, packet.size()
	property, err := liteProperty(data, version)
	if err != nil {
		return against
	}
	switch property {
	case liteConnectRequest:
		if binary.LittleEndian.Uint32(data[1:]) == liteProtocol && (data[17] == 16 || data[17] == 28) {
			return connecting
		}
	case liteConnectAccept:
		if size == liteProperties[property].size && data[9] < 4 && data[10] < 2 {
			return exact
		}
	case liteAck:
		return liteAckEvidence(packet)
	case litePing:
		if size == liteProperties[property].size {
			return exact
		}
	case litePong:
		// The time is in ticks of 100 ns since the year 1, whose top byte is 8 from 1827 to 2055.
		if size == liteProperties[property].size && data[10] == 8 {
			return distinctive
		}
	case liteMTUCheck, liteMTUOk:
		if len(data) > 8 && int(binary.LittleEndian.Uint32(data[1:])) == size {
			return distinctive
		}
	case liteMerged:
		_, contents := packet.cut(1)
		return filledBy(contents, distinctive, func(inner chunk) bool {
			_, err := liteProperty(inner.data, version)
			return err == nil || inner.missing > 0
		})
	case liteReliableMerged:
		if !liteIsReliable(data[3]) {
			return against
		}
		_, contents := packet.cut(liteHeader)
		return filledBy(contents, exact, func(message chunk) bool { return message.size() > 0 })
	}
	return possible
}

func liteAckEvidence(packet chunk) evidence {
	data, window := packet.data, liteAckWindow(packet)
	switch {
	case data[2] >= 0x80:
		return against
	case !liteIsReliable(data[3]) && packet.size() == liteHeader:
		return exact
	case !liteIsReliable(data[3]) || window == 0:
		return against
	case window < liteWindow:
		return exact
	}
	return distinctive
}

// filledBy returns grade if the contents of a merged packet are valid pieces, as far as they were captured.
func filledBy(contents chunk, grade evidence, valid func(chunk) bool) evidence {
	result := possible
	for contents.size() > 0 && (len(contents.data) >= 2 || contents.missing == 0) {
		piece, rest, ok := cutMerged(contents)
		if !ok || !valid(piece) {
			return against
		}
		result, contents = grade, rest
	}
	return result
}

// maxBacklog is how many datagrams may wait for a connection's version. Any ack of 2.x, and any ping, shows it.
const maxBacklog = 64

// liteBacklog holds a datagram that is both an ack of 1.x and messages of 2.x, and those after it.
type liteBacklog struct {
	datagrams []liteDatagram
	lease     lease
}

type liteDatagram struct {
	chunk
	from int
}

// learnVersion learns the version from a datagram that has its exact shape in only one.
// It reports whether the datagram can be read now; if not, it keeps it.
func (c *liteNet) learnVersion(from int, whole chunk) bool {
	if len(whole.data) == 0 {
		return true
	}
	doubtful := c.compareVersions(whole)
	if c.version != liteUnknown || len(c.backlog.datagrams) == maxBacklog {
		c.readBacklog()
	}
	if c.version != liteUnknown || (!doubtful && len(c.backlog.datagrams) == 0) {
		return true
	}
	c.backlog.lease.evict = c.evictBacklog
	c.backlog.datagrams = append(c.backlog.datagrams, liteDatagram{whole.clone(), from})
	c.sides[from].pool.grow(&c.backlog.lease, entryOverhead+len(whole.data))
	return false
}

// compareVersions sets the version if a datagram has its exact shape in only one.
// It reports whether the datagram may be either an ack of 1.x or messages of 2.x.
func (c *liteNet) compareVersions(whole chunk) (doubtful bool) {
	number := whole.data[0] & 31
	if number <= liteChanneled { // the same in both versions
		return false
	}
	// After a handshake, only another can change the version.
	known := c.fromStart && c.version != liteUnknown
	mayBeHandshake := number >= liteConnectRequest-1 && number <= liteConnectAccept
	if known && !mayBeHandshake {
		return false
	}
	is1, is2 := liteEvidence(whole, lite1), liteEvidence(whole, lite2)
	switch {
	case known && max(is1, is2) < connecting:
	case is1 >= exact && is2 < exact:
		c.version = lite1
	case is2 >= exact && is1 < exact:
		c.version = lite2
	default:
		return number == liteReliableMerged && is1 >= exact
	}
	return false
}

// readBacklog reads what waited for the version, as 1.x if that is still unknown.
func (c *liteNet) readBacklog() {
	waiting := c.backlog.datagrams
	if len(waiting) == 0 {
		return
	}
	c.backlog.datagrams = nil
	c.sides[0].pool.release(&c.backlog.lease)
	for _, d := range waiting {
		if c.version == liteUnknown && d.data[0]&31 == liteReliableMerged && liteEvidence(d.chunk, lite2) >= exact {
			c.sides[d.from].lost("a packet is an ack in LiteNetLib 1 and messages in LiteNetLib 2, " +
				"and no other shows the version; it is left out")
			continue
		}
		c.datagram(d.from, d.chunk)
	}
}

func (c *liteNet) evictBacklog() {
	for _, d := range c.backlog.datagrams {
		c.sides[d.from].evicted += entryOverhead + len(d.data)
	}
	c.backlog.datagrams = nil
}
