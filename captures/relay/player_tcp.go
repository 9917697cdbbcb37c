package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/pktool/pktool/captures"
)

// streamTimeout is how long a server may take to accept a connection, or to take more bytes.
const streamTimeout = 10 * time.Second

func (p *Player) openStream(s *socket) error {
	conn, err := (&net.Dialer{Timeout: streamTimeout}).DialContext(p.ctx, "tcp", p.server.String())
	p.mu.Lock()
	defer p.mu.Unlock()
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("cannot reach %v: no answer in %v", p.server, streamTimeout)
	} else if err != nil {
		p.serverFailed(err)
		return p.err()
	}
	s.conn = conn
	s.clientAddr = unmap(conn.LocalAddr().(*net.TCPAddr).AddrPort())
	p.open[s] = true
	p.summary.Clients++
	p.observe(&s.link, false, captures.Packet{Opens: true})
	p.observe(&s.link, true, captures.Packet{Opens: true})
	p.readers.Go(func() { p.readStream(s) })
	return p.openDialog(s)
}

func (p *Player) readStream(s *socket) {
	// Closing the socket is what interrupts a blocked write.
	unwatch := context.AfterFunc(p.ctx, func() { s.conn.Close() })
	defer unwatch()
	buf := make([]byte, 16<<10)
	for {
		n, err := s.conn.Read(buf)
		p.mu.Lock()
		if n > 0 {
			p.received(s, buf[:n])
		}
		if errors.Is(err, io.EOF) {
			p.observe(&s.link, true, captures.Packet{Closes: true})
			s.gotFIN = true
			if s.sentFIN {
				p.closeSocket(s)
			}
		} else if err != nil {
			p.streamFailed(err)
		}
		p.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// writeStream writes without the lock: a server may not read until its own replies are read.
func (p *Player) writeStream(s *socket, payload []byte) {
	if len(payload) == 0 {
		return
	}
	p.mu.Lock()
	closed := s.gotFIN
	if !closed {
		p.countAndObserve(&s.link, false, payload)
	}
	p.mu.Unlock()
	if closed {
		p.fail(fmt.Errorf("%w: %v closed a connection that had more to send", ErrStopped, p.server))
		return
	}
	err := s.conn.SetWriteDeadline(time.Now().Add(streamTimeout))
	if err == nil {
		_, err = s.conn.Write(payload)
	}
	if err != nil {
		p.streamFailed(err)
	}
}

func (p *Player) streamFailed(err error) {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		p.fail(fmt.Errorf("%w: %v has read nothing for %v", ErrStopped, p.server, streamTimeout))
		return
	}
	p.fail(fmt.Errorf("%w: the connection to %v broke: %w", ErrStopped, p.server, cause(err)))
}

// endStreams closes the sending half of a client's connections. Each is read until the server closes it too.
func (p *Player) endStreams(client int) {
	if p.options.Protocol != captures.TCP {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.clients[client] {
		p.endStream(s)
	}
	delete(p.clients, client)
}

// endStream needs the lock.
func (p *Player) endStream(s *socket) {
	p.observe(&s.link, false, captures.Packet{Closes: true})
	s.sentFIN = true
	if s.gotFIN {
		p.closeSocket(s)
	} else if err := s.conn.(*net.TCPConn).CloseWrite(); err != nil {
		p.streamFailed(err)
	}
}

func (p *Player) endAllStreams() {
	if p.options.Protocol == captures.TCP {
		for client := range p.clients {
			p.endStreams(client)
		}
	}
}
