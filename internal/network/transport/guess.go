package transport

import (
	"cmp"
	"net/netip"
	"slices"
)

const (
	maxGuessedFlows   = 1024
	maxGuessedPackets = 256 // of each flow
)

// Guess is the transport that a capture looks like.
type Guess struct {
	Spec   string    // as [Parse] takes it
	Ports  [2]uint16 // of the busiest flow that looks so
	Server uint16    // the one of them that a handshake showed to be the server's, or 0
}

// evidence is what one packet says for one candidate.
type evidence uint8

const (
	against     evidence = iota // it does not fit
	possible                    // it fits, as much else would
	exact                       // it has just the right shape, but a simple one
	distinctive                 // it would hardly fit by chance
	connecting                  // it is a client's first
	accepting                   // it is a server's first
)

// candidate is a transport with one choice of the options that decide how its packets look.
type candidate struct {
	options string
	// judge weighs a datagram or a TCP segment. It may name one more option, which only some packets show.
	judge func(data []byte) (e evidence, option string)
	// allowsOthers says that games send datagrams of their own beside the transport's, so that a smaller share must fit.
	allowsOthers bool
	row          *Row
}

// onlyCandidate gives the candidates of a transport whose packets have one form.
func onlyCandidate(judge func([]byte) evidence) func() []candidate {
	return func() []candidate { return []candidate{{judge: withoutOption(judge)}} }
}

func withoutOption(judge func([]byte) evidence) func([]byte) (evidence, string) {
	return func(data []byte) (evidence, string) { return judge(data), "" }
}

// Guesser tells a transport from the shape of its packets. The zero value is ready for use.
type Guesser struct {
	candidates []candidate
	flows      map[flowKey]*guessedFlow
	order      []*guessedFlow
}

type flowKey struct {
	a, b   netip.AddrPort
	stream bool
}

type guessedFlow struct {
	flowKey
	packets  int
	examined int
	scores   []score // by candidate
}

type score struct {
	fits        int    // packets that are at least possible
	distinctive int    // packets that are at least distinctive
	server      uint16 // 0 until a handshake shows it
	option      string // that a judge named; of several, the last in the alphabet
}

// Packet takes the next packet of the capture. TCP segments need not be reassembled.
func (g *Guesser) Packet(packet *Packet) {
	if len(packet.Payload) == 0 {
		return
	}
	f := g.flow(packet)
	if f == nil {
		return
	}
	f.packets++
	if f.examined == maxGuessedPackets || packet.Missing > 0 {
		return
	}
	f.examined++
	for i, c := range g.candidates {
		if c.row.Stream == packet.Stream {
			e, option := c.judge(packet.Payload)
			f.scores[i].add(packet, e, option)
		}
	}
}

func (s *score) add(packet *Packet, e evidence, option string) {
	s.option = max(s.option, option)
	if e >= possible {
		s.fits++
	}
	if e >= distinctive {
		s.distinctive++
	}
	switch e {
	case connecting:
		s.server = packet.Dst.Port()
	case accepting:
		s.server = packet.Src.Port()
	}
}

// flow finds or starts the flow of a packet. It returns nil for one that is not followed.
func (g *Guesser) flow(packet *Packet) *guessedFlow {
	if g.flows == nil {
		g.start()
	}
	key := flowKey{packet.Src, packet.Dst, packet.Stream}
	if key.a.Compare(key.b) > 0 {
		key.a, key.b = key.b, key.a
	}
	f := g.flows[key]
	if f == nil && len(g.order) < maxGuessedFlows && (!packet.Stream || g.opensStream(packet.Payload)) {
		f = &guessedFlow{flowKey: key, scores: make([]score, len(g.candidates))}
		g.flows[key] = f
		g.order = append(g.order, f)
	}
	return f
}

func (g *Guesser) start() {
	g.flows = map[flowKey]*guessedFlow{}
	for i := range rows {
		if rows[i].candidates == nil {
			continue
		}
		for _, c := range rows[i].candidates() {
			c.row = &rows[i]
			g.candidates = append(g.candidates, c)
		}
	}
}

// opensStream reports whether a segment is a handshake, which is all that a transport over TCP is known by.
func (g *Guesser) opensStream(segment []byte) bool {
	return slices.ContainsFunc(g.candidates, func(c candidate) bool {
		if !c.row.Stream {
			return false
		}
		e, _ := c.judge(segment)
		return e >= connecting
	})
}

// best returns the index of the candidate that a flow looks like, or -1. Of equals, the first wins.
func (g *Guesser) best(f *guessedFlow) int {
	best := -1
	for i, s := range f.scores {
		if !f.matches(s, g.candidates[i].allowsOthers) {
			continue
		}
		if best < 0 || cmp.Or(s.fits-f.scores[best].fits, s.distinctive-f.scores[best].distinctive) > 0 {
			best = i
		}
	}
	return best
}

// matches reports whether enough of a flow's packets fit, and some of them would hardly fit by chance.
func (f *guessedFlow) matches(s score, allowsOthers bool) bool {
	sawHandshake := s.server != 0
	someDistinctive := s.distinctive >= 2 && s.distinctive*32 >= f.examined
	if !sawHandshake && !someDistinctive {
		return false
	}
	mostFit := s.fits*4 >= f.examined*3
	manyDistinctive := s.distinctive*4 >= f.examined
	return f.stream || mostFit || (allowsOthers && manyDistinctive)
}

// Guess returns the transport of the busiest flow that looks like one.
func (g *Guesser) Guess() (guess Guess, ok bool) {
	var busiest *guessedFlow
	for _, f := range g.order {
		if g.best(f) >= 0 && (busiest == nil || f.packets > busiest.packets) {
			busiest = f
		}
	}
	if busiest == nil {
		return Guess{}, false
	}
	best, option := g.best(busiest), ""
	guess.Ports = [2]uint16{busiest.a.Port(), busiest.b.Port()}
	for _, f := range g.order {
		if g.best(f) != best {
			continue
		}
		option = max(option, f.scores[best].option)
		port := f.scores[best].server
		if port != 0 && slices.Contains(guess.Ports[:], port) {
			guess.Server = port
		}
	}
	guess.Spec = specOf(g.candidates[best].row.Name, g.candidates[best].options, option)
	return guess, true
}
