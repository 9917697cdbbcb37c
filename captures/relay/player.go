package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"runtime"
	"slices"
	"time"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/internal/network/dialog"
)

const (
	// maxSockets bounds the sockets that a Player has open at once.
	maxSockets = 4096
	// socketIdle is the silence, on the recorded clock, after which a UDP client's socket may be closed to make room.
	socketIdle = time.Minute
)

// PlayerOptions say how a recording is sent.
type PlayerOptions struct {
	To          Address
	Protocol    captures.Protocol
	Pace        Pace
	Copies      int           // of each recorded client, each with its own socket; 0 means 1
	Linger      time.Duration // how long Close waits for replies
	Impairments Impairments   // of what is sent, over UDP only

	// Rewrite, if set, returns what one copy sends in place of a step's payload. An error ends the run.
	Rewrite func(copyNumber int, payload []byte) ([]byte, error)
	// Observe, if set, sees both directions in order, one call at a time. An error ends the run.
	Observe func(*Traffic) error
	// Dialogs exists only for pktool's own replay. It makes, for each copy of a client, the dialog that sends
	// its steps and answers the server. Each pass, and each step that Opens, then connects anew,
	// and a step whose Payload is nil does no more than connect.
	Dialogs func(client, copyNumber int) (dialog.Dialog, error)
}

// Step is a datagram, or some bytes of a stream, that a recorded client sent.
type Step struct {
	Client  int       // any number that tells the recorded clients apart
	Time    time.Time // when it was recorded; zero if unknown
	Payload []byte
	// Opens starts a TCP stream, ending the client's earlier one. Closes ends one, and the next step opens another.
	Opens, Closes bool
}

// Player sends steps to a server on schedule, from a socket for each copy of each client.
// Its methods must be called from one goroutine.
type Player struct {
	session
	options  PlayerOptions
	schedule schedule
	lateness histogram
	began    time.Time
	timer    *time.Timer

	clients map[int][]*socket // the copies of each
	open    map[*socket]bool  // those, and streams that the server has yet to close; under the lock

	polling    bool // UDP sockets have no readers yet
	unpolled   int  // datagrams sent since all sockets were polled
	pollBuffer []byte
}

// socket is one copy of one client.
type socket struct {
	link
	conn     net.Conn
	flow     flow
	dialog   dialog.Dialog // nil if it has none, or once that is closed
	lastUsed time.Duration // on the recorded clock
	unpolled int

	sentFIN, gotFIN, closed bool
}

// NewPlayer checks the options, and opens no socket until the first step. Ending ctx interrupts the run.
func NewPlayer(ctx context.Context, options PlayerOptions) (*Player, error) {
	options.Copies = cmp.Or(options.Copies, 1)
	if options.Copies < 0 || options.Copies > maxSockets {
		return nil, fmt.Errorf("the number of copies must be from 1 to the limit of %d", maxSockets)
	}
	if options.Protocol == captures.TCP && options.Impairments.active() {
		return nil, errors.New("loss, duplication, reordering and delay are for datagrams; TCP would hide them")
	}
	if err := options.Pace.check(); err != nil {
		return nil, err
	}
	p := &Player{options: options, schedule: schedule{Pace: options.Pace}, timer: time.NewTimer(0),
		clients: map[int][]*socket{}, open: map[*socket]bool{}}
	flatOutUDP := options.Protocol == captures.UDP && options.Pace.Fast
	p.polling = canPoll && flatOutUDP && !options.Impairments.active() && options.Dialogs == nil
	if err := p.start(ctx, options.To, options.Impairments, options.Observe); err != nil {
		return nil, err
	}
	if options.Dialogs != nil {
		p.readers.Go(p.tickDialogs)
	}
	return p, nil
}

// Send waits for a step's time, and sends it from each copy of its client.
// After an error, which may be the context's, only Close is of use.
func (p *Player) Send(step *Step) error {
	p.schedule.advance(step.Time)
	if step.Opens && p.options.Dialogs != nil {
		p.endDialogs(step.Client)
	} else if step.Opens {
		p.endStreams(step.Client)
	}
	sockets := p.clients[step.Client]
	if sockets == nil {
		sockets = p.connect(step)
		if sockets == nil {
			return p.err()
		}
	}
	if p.options.Dialogs != nil && step.Payload == nil {
		return p.err() // the step only connects
	}
	for _, s := range sockets {
		payload := step.Payload
		if p.options.Rewrite != nil {
			var err error
			payload, err = p.options.Rewrite(s.copy, payload)
			if err != nil {
				p.fail(err)
			}
		}
		p.awaitTurn()
		if err := p.err(); err != nil {
			return err
		}
		s.lastUsed = p.schedule.position
		switch {
		case p.options.Dialogs != nil:
			p.sendInDialog(s)
		case s.protocol == captures.TCP:
			p.writeStream(s, payload)
		default:
			p.sendDatagram(s, payload)
		}
	}
	if step.Closes {
		p.endStreams(step.Client)
	}
	return p.err()
}

// sendDatagram sends through the delayer, once that has room.
func (p *Player) sendDatagram(s *socket, payload []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.delayer.waitWhile(p.delayer.full)
	p.delayer.send(&s.flow, payload)
	if p.polling {
		p.pollAfterSend(s)
	}
}

// Hold waits until a recorded time, as if a step were due then. At a fixed rate or flat out it does not wait.
func (p *Player) Hold(recorded time.Time) {
	p.schedule.advance(recorded)
	p.awaitPosition()
}

// awaitPosition sleeps until the current step is due, if the run has begun and follows the recorded clock.
func (p *Player) awaitPosition() {
	pace := p.options.Pace
	if !pace.Fast && pace.Rate == 0 && !p.began.IsZero() {
		p.sleep(p.schedule.next() - time.Since(p.began))
	}
}

// Rewind makes the next step the first of another pass. UDP clients keep their sockets, and TCP clients connect anew.
func (p *Player) Rewind() {
	p.schedule.rewind()
	if p.options.Dialogs != nil {
		ending := time.Now()
		p.endAllDialogs()
		p.began = p.began.Add(time.Since(ending)) // the next pass is not late for that
	}
	p.endAllStreams()
}

// Close sends what is still delayed, waits for replies and closes every socket.
// It returns the failure that ended the run, if one did; an interruption is none.
func (p *Player) Close() (Summary, error) {
	p.mu.Lock()
	if p.options.Dialogs != nil {
		p.awaitDelivery(slices.Collect(maps.Keys(p.open)))
	} else {
		p.delayer.waitWhile(func() bool { return len(p.delayer.queue) > 0 })
	}
	p.stopPolling()
	p.mu.Unlock()
	var elapsed time.Duration
	if !p.began.IsZero() {
		elapsed = time.Since(p.began)
		p.sleep(p.options.Linger)
	}
	p.fail(errFinished)
	p.mu.Lock()
	for s := range p.open {
		p.closeSocket(s)
	}
	p.mu.Unlock()
	summary, err := p.finish()
	summary.Elapsed, summary.Lateness = elapsed, p.lateness.lateness()
	return summary, err
}

// awaitTurn waits until the next packet is due, and notes how late it then is.
func (p *Player) awaitTurn() {
	if p.began.IsZero() {
		p.began = time.Now()
	}
	if !p.options.Pace.Fast {
		// A timer wakes late by a millisecond or so, so the last stretch is waited out awake.
		const awake = 2 * time.Millisecond
		due := p.schedule.next()
		p.sleep(due - awake - time.Since(p.began))
		for time.Since(p.began) < due && p.ctx.Err() == nil {
			runtime.Gosched()
		}
		if p.err() == nil {
			p.lateness.add(time.Since(p.began) - due)
		}
	}
}

func (p *Player) sleep(d time.Duration) {
	if d > 0 {
		p.timer.Reset(d)
		select {
		case <-p.timer.C:
		case <-p.ctx.Done():
		}
	}
}

// connect opens a socket for each copy of a new client. On a failure it ends the run, and returns nil.
func (p *Player) connect(step *Step) []*socket {
	if p.options.Dialogs != nil && p.began.IsZero() {
		p.began = time.Now()
	}
	if p.options.Protocol == captures.TCP || p.options.Dialogs != nil {
		p.awaitPosition() // the server sees a connection as soon as it is made
	}
	sockets := make([]*socket, p.options.Copies)
	for i := range sockets {
		p.makeRoom()
		if p.err() != nil {
			return nil
		}
		s := &socket{link: link{client: step.Client, copy: i, protocol: p.options.Protocol, serverAddr: p.server}}
		open := p.openUDP
		if s.protocol == captures.TCP {
			open = p.openStream
		}
		if err := open(s); err != nil {
			p.fail(err)
			return nil
		}
		sockets[i] = s
	}
	p.clients[step.Client] = sockets
	return sockets
}

func (p *Player) openUDP(s *socket) error {
	conn, err := p.dialUDP()
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s.conn = conn
	s.clientAddr = unmap(conn.LocalAddr().(*net.UDPAddr).AddrPort())
	s.flow = p.delayer.newFlow(p.summary.Clients, func(payload []byte) {
		if !s.closed {
			p.sendUDP(&s.link, conn, payload)
		}
	})
	p.open[s] = true
	p.summary.Clients++
	if !p.polling {
		p.startReader(s)
	}
	return p.openDialog(s)
}

func (p *Player) startReader(s *socket) {
	p.readers.Go(func() { p.readUDP(s.conn, func(payload []byte) { p.received(s, payload) }) })
}

// makeRoom closes the sockets of clients that have left, if it must. If that is not enough, it ends the run.
func (p *Player) makeRoom() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.open) < maxSockets {
		return
	}
	for client, copies := range p.clients {
		if p.options.Protocol == captures.UDP && p.schedule.position-copies[0].lastUsed > socketIdle {
			for _, s := range copies {
				p.closeSocket(s)
			}
			delete(p.clients, client)
		}
	}
	if len(p.open) >= maxSockets {
		p.fail(fmt.Errorf("the clients and their copies pass the limit of %d sockets at once", maxSockets))
	}
}

// closeSocket needs the lock.
func (p *Player) closeSocket(s *socket) {
	if s.dialog != nil {
		p.closeDialog(s)
	}
	s.conn.Close()
	s.closed = true
	delete(p.open, s)
}
