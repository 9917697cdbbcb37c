package captures

import (
	"fmt"
	"maps"
	"strings"

	"github.com/google/gopacket/layers"
)

// Census says what a capture has held so far.
type Census struct {
	Frames int
	UDP    int // datagrams, with their fragments joined
	TCP    int // segments, whether or not they are reassembled
	// Skipped counts what gave neither, by a short reason such as "ARP", "damaged" or "link type 147".
	Skipped map[string]int
	// TCPPorts counts the segments from or to each port.
	TCPPorts map[uint16]int
	// TCPServers holds the ports that a handshake shows to be servers'.
	TCPServers map[uint16]bool
}

// Census returns a copy of the counts so far.
func (r *Reader) Census() Census {
	t := &r.tally
	c := Census{Frames: r.frame.number, UDP: t.udp, TCP: t.tcp, Skipped: map[string]int{}, TCPPorts: map[uint16]int{}}
	c.TCPServers = maps.Clone(t.tcpServers)
	for why, count := range t.skipped {
		c.Skipped[why.String()] += count
	}
	for port, count := range t.tcpPorts {
		if count > 0 {
			c.TCPPorts[uint16(port)] = count
		}
	}
	return c
}

const maxReasons = 64

type tally struct {
	udp, tcp     int
	unknownLinks int
	skipped      map[reason]int
	tcpPorts     []int // indexed by port
	tcpServers   map[uint16]bool
}

func (t *tally) countTCP(src, dst uint16) {
	if t.tcpPorts == nil {
		t.tcpPorts = make([]int, 1<<16)
	}
	t.tcp++
	t.tcpPorts[src]++
	if dst != src {
		t.tcpPorts[dst]++
	}
}

// countSYN notes the server of a handshake: the receiver of its first segment, and the sender of its second.
func (t *tally) countSYN(src, dst uint16, flags byte) {
	if t.tcpServers == nil {
		t.tcpServers = map[uint16]bool{}
	}
	if flags&flagACK == 0 {
		t.tcpServers[dst] = true
	} else {
		t.tcpServers[src] = true
	}
}

// reason is why a frame was skipped, in a form that costs no allocation to count.
type reason struct {
	text   string
	number uint32
}

// The texts that take a number.
const (
	unknownLink    = "link type %d"
	otherEtherType = "EtherType 0x%04x"
	otherProtocol  = "IP protocol %d"
)

func namedReason(text string) reason { return reason{text: text} }

func (why reason) String() string {
	var name string
	switch why.text {
	case otherEtherType:
		name = layers.EthernetType(why.number).String()
	case otherProtocol:
		name = layers.IPProtocol(why.number).String()
	case unknownLink:
	default:
		return why.text
	}
	if name == "" || strings.HasPrefix(name, "Unknown") {
		return fmt.Sprintf(why.text, why.number)
	}
	return name
}

// skip counts the current frame as neither UDP nor TCP. It returns false, for its caller to return.
func (r *Reader) skip(why reason) bool {
	t := &r.tally
	if t.skipped == nil {
		t.skipped = map[reason]int{}
	}
	if len(t.skipped) >= maxReasons && t.skipped[why] == 0 {
		why = namedReason("other")
	}
	t.skipped[why]++
	return false
}
