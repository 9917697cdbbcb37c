package transport

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"slices"
)

const (
	maxGuessedFlows   = 1024
	maxGuessedPackets = 256 // of each flow
)

// Guess is the transport that a capture looks like.
type Guess struct {
	Spec   string    // as [New] takes it
	Ports  [2]uint16 // of the busiest flow that looks so
	Server uint16    // the one of them that a handshake showed to be the server's, or 0
}

// Guesser tells a transport from the shape of its datagrams. The zero value is ready for use.
type Guesser struct {
	flows      map[[2]netip.AddrPort]*guessedFlow
	order      []*guessedFlow
	plain, crc enetFormat
}

// The candidates, from the hardest to match by chance to the easiest.
const (
	guessUTP = iota
	guessENet
	guessENetCRC
	guessLiteNet
	candidates
)

// evidence is what one datagram says for one candidate.
type evidence uint8

const (
	against    evidence = iota
	possible            // it fits, as much else would
	telling             // it would hardly fit by chance
	connecting          // it is a client's first
)

type guessedFlow struct {
	ports       [2]uint16
	packets     int
	examined    int
	fits, tells [candidates]int
	server      [candidates]uint16 // 0 until a handshake shows it
	compression string
}

// Packet takes the next packet of the capture.
func (g *Guesser) Packet(packet *Packet) {
	if packet.Stream || len(packet.Payload) == 0 {
		return
	}
	f := g.flow(packet.Src, packet.Dst)
	if f == nil {
		return
	}
	if f.packets++; f.examined == maxGuessedPackets || packet.Missing > 0 {
		return
	}
	f.examined++
	g.crc.checksum = true
	data := packet.Payload
	for candidate, e := range [candidates]evidence{
		guessUTP:     utpEvidence(data),
		guessENet:    f.enetEvidence(&g.plain, data),
		guessENetCRC: f.enetEvidence(&g.crc, data),
		guessLiteNet: liteEvidence(data),
	} {
		if e >= possible {
			f.fits[candidate]++
		}
		if e >= telling {
			f.tells[candidate]++
		}
		if e == connecting {
			f.server[candidate] = packet.Dst.Port()
		}
	}
}

func (g *Guesser) flow(a, b netip.AddrPort) *guessedFlow {
	if a.Compare(b) > 0 {
		a, b = b, a
	}
	key := [2]netip.AddrPort{a, b}
	if g.flows[key] == nil && len(g.order) < maxGuessedFlows {
		if g.flows == nil {
			g.flows = map[[2]netip.AddrPort]*guessedFlow{}
		}
		g.flows[key] = &guessedFlow{ports: [2]uint16{a.Port(), b.Port()}}
		g.order = append(g.order, g.flows[key])
	}
	return g.flows[key]
}

// candidate returns what a flow looks like, or -1: three quarters of its datagrams must fit, and some must be telling.
func (f *guessedFlow) candidate() int {
	best := -1
	for c := range candidates {
		convincing := f.server[c] != 0 || (f.tells[c] >= 2 && f.tells[c]*32 >= f.examined)
		if convincing && f.fits[c]*4 >= f.examined*3 && (best < 0 || f.fits[c] > f.fits[best]) {
			best = c
		}
	}
	return best
}

// Guess returns the transport of the busiest flow that looks like one.
func (g *Guesser) Guess() (guess Guess, ok bool) {
	var busiest *guessedFlow
	for _, f := range g.order {
		if f.candidate() >= 0 && (busiest == nil || f.packets > busiest.packets) {
			busiest = f
		}
	}
	if busiest == nil {
		return Guess{}, false
	}
	candidate, compression := busiest.candidate(), ""
	guess.Ports = busiest.ports
	for _, f := range g.order {
		if f.candidate() != candidate {
			continue
		}
		compression = max(compression, f.compression)
		if port := f.server[candidate]; port != 0 && slices.Contains(guess.Ports[:], port) {
			guess.Server = port
		}
	}
	guess.Spec = [candidates]string{"utp", "enet", "enet(crc32)", "litenetlib"}[candidate]
	if candidate == guessENet && compression != "" {
		guess.Spec = "enet(" + compression + ")"
	}
	return guess, true
}

func (f *guessedFlow) enetEvidence(format *enetFormat, data []byte) evidence {
	d, err := format.parse(chunk{data: data})
	if err != nil || !d.plausible() {
		return against
	}
	f.compression = max(f.compression, d.compression)
	switch first := d.commands[0]; {
	case first.kind() == enetConnect:
		return connecting
	case first.kind() == enetAck && first.sequence() != first.u16(4):
		return possible
	}
	return telling
}

func utpEvidence(data []byte) evidence {
	switch {
	case len(data) >= utpHandshakeSize && bytes.HasPrefix(data, []byte(utpHandshakeMagic)):
		if data[4] == utpRequest {
			return connecting
		}
		return telling
	case len(data) < utpHeaderSize:
		return against
	case isUTPControl(chunk{data: data}):
		return possible
	case data[0] != utpData || len(data) == utpHeaderSize || data[utpHeaderSize] > utpReliable:
		return against
	case findBatch(data[:min(len(data), 64)]) >= 0:
		return telling
	}
	return possible
}

func liteEvidence(data []byte) evidence {
	property, err := liteProperty(data)
	if err != nil {
		return against
	}
	exact := false
	switch property {
	case liteConnectRequest:
		if binary.LittleEndian.Uint32(data[1:]) == liteProtocol && (data[17] == 16 || data[17] == 28) {
			return connecting
		}
	case liteAck:
		exact = len(data) == 4+liteWindow/8+1 && data[len(data)-1] == 0 && data[2] < 0x80
	case litePong:
		// The time is in ticks of 100 ns since the year 1, whose top byte is 8 from 1827 to 2055.
		exact = len(data) == liteProperties[litePong].size && data[10] == 8
	case liteMTUCheck, liteMTUOk:
		exact = len(data) > 8 && int(binary.LittleEndian.Uint32(data[1:])) == len(data)
	case liteMerged:
		for rest := (chunk{data: data[1:]}); rest.size() > 0; {
			var inner chunk
			inner, rest, exact = cutMerged(rest)
			if _, err := liteProperty(inner.data); err != nil {
				return against
			}
		}
	}
	if exact {
		return telling
	}
	return possible
}
