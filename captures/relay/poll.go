package relay

// A goroutine that waits on a socket keeps a thread in the system's poller, which every send then wakes.
// That takes a third of the speed. So a Player that sends flat out has no readers until it has finished,
// and fetches replies between its sends.

// sendsPerPoll is how many datagrams a socket sends between two looks for its replies.
const sendsPerPoll = 32

// pollAfterSend reads a busy socket often, and all of them now and then. It needs the lock.
func (p *Player) pollAfterSend(s *socket) {
	s.unpolled++
	if s.unpolled == sendsPerPoll {
		p.poll(s)
	}
	p.unpolled++
	if p.unpolled >= 2*sendsPerPoll*len(p.open) {
		p.unpolled = 0
		for s := range p.open {
			p.poll(s)
		}
	}
}

func (p *Player) poll(s *socket) {
	const most = 1024 // so that a server that floods cannot stop the sending
	s.unpolled = 0
	if p.pollBuffer == nil {
		p.pollBuffer = make([]byte, maxDatagram)
	}
	for range most {
		n, found, err := readNow(s.conn, p.pollBuffer)
		if err != nil {
			p.serverFailed(err)
		}
		if !found {
			return
		}
		p.countAndObserve(&s.link, true, p.pollBuffer[:n])
	}
}

// stopPolling hands the sockets to readers. It needs the lock.
func (p *Player) stopPolling() {
	if p.polling {
		p.polling = false
		for s := range p.open {
			p.poll(s)
			p.startReader(s)
		}
	}
}
