package relay

import (
	"maps"
	"slices"
	"time"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/internal/network/dialog"
)

// openDialog gives a new socket its dialog, if the player has them. It needs the lock.
func (p *Player) openDialog(s *socket) (err error) {
	if p.options.Dialogs == nil {
		return nil
	}
	s.dialog, err = p.options.Dialogs(s.client, s.copy)
	if err == nil {
		p.sendAll(s, s.dialog.Open(time.Now()))
	}
	return err
}

// sendAll needs the lock.
func (p *Player) sendAll(s *socket, datagrams [][]byte) {
	for _, datagram := range datagrams {
		p.delayer.send(&s.flow, datagram)
	}
}

// received takes what the server sent to a socket. It needs the lock.
func (p *Player) received(s *socket, payload []byte) {
	p.countAndObserve(&s.link, true, payload)
	if s.dialog != nil {
		p.sendAll(s, s.dialog.Receive(time.Now(), payload))
		p.delayer.signal()
	}
}

// tickDialogs runs until the run ends.
func (p *Player) tickDialogs() {
	ticker := time.NewTicker(dialog.TickInterval)
	defer ticker.Stop()
	for {
		select {
		case <-p.ctx.Done():
			return
		case <-ticker.C:
		}
		p.mu.Lock()
		for s := range p.open {
			if s.dialog != nil {
				p.sendAll(s, s.dialog.Tick(time.Now()))
			}
		}
		p.delayer.signal()
		p.mu.Unlock()
	}
}

// sendInDialog waits until a socket's dialog can send the current step, and sends it.
func (p *Player) sendInDialog(s *socket) {
	var packets [][]byte
	p.mu.Lock()
	p.delayer.waitWhile(p.delayer.full)
	p.delayer.waitWhile(func() bool {
		due, sent, err := s.dialog.Send(time.Now())
		if err != nil {
			p.fail(err)
		}
		packets = due
		return !sent
	})
	if s.protocol == captures.UDP {
		p.sendAll(s, packets)
		p.mu.Unlock()
		return
	}
	stream := slices.Concat(packets...)
	p.mu.Unlock()
	p.writeStream(s, stream)
}

// awaitDelivery waits until the server has all that some sockets have sent. It needs the lock.
func (p *Player) awaitDelivery(sockets []*socket) {
	waiting := slices.Clone(sockets)
	p.delayer.waitWhile(func() bool {
		waiting = slices.DeleteFunc(waiting, p.delivered)
		return len(waiting) > 0
	})
	// Acks and pings keep the queue of delayed datagrams from ever being empty, so its longest wait is waited out.
	sent := time.Now().Add(p.options.Impairments.longestDelay())
	p.delayer.waitWhile(func() bool { return time.Now().Before(sent) })
}

// delivered reports whether a socket's messages have arrived. It needs the lock.
func (p *Player) delivered(s *socket) bool {
	if s.dialog == nil {
		return true
	}
	arrived, err := s.dialog.Delivered(time.Now())
	if err != nil {
		p.fail(err)
	}
	return arrived
}

// endDialogs closes some clients' connections once their messages are delivered, and answered if that comes in time.
func (p *Player) endDialogs(clients ...int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var sockets []*socket
	for _, client := range clients {
		sockets = append(sockets, p.clients[client]...)
		delete(p.clients, client)
	}
	if sockets == nil {
		return
	}
	p.awaitDelivery(sockets)
	late := time.Now().Add(p.options.Linger)
	for _, s := range sockets {
		p.delayer.waitWhile(func() bool { return !s.dialog.Answered() && time.Now().Before(late) })
	}
	for _, s := range sockets {
		if s.protocol == captures.TCP {
			p.endStream(s)
		} else {
			p.closeSocket(s)
		}
	}
}

func (p *Player) endAllDialogs() { p.endDialogs(slices.Sorted(maps.Keys(p.clients))...) }

// closeDialog sends the disconnect past the impairments, since nothing would be left to resend it. It needs the lock.
func (p *Player) closeDialog(s *socket) {
	for _, datagram := range s.dialog.Close(time.Now()) {
		if _, err := s.conn.Write(datagram); err == nil {
			p.countAndObserve(&s.link, false, datagram)
		}
	}
	s.dialog = nil
}
