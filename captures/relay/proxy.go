package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/pktool/pktool/internal/network/udpsocket"
)

// ProxyOptions say what a proxy joins, and how.
type ProxyOptions struct {
	Listen, To  Address       // a listening port of 0 lets the system choose
	MaxClients  int           // at once; 0 means 1,024
	Idle        time.Duration // after which a client with no traffic either way is forgotten; 0 means a minute
	Impairments Impairments   // of both directions

	// Observe, if set, sees each datagram as it is passed on, one call at a time, addressed
	// between the client and the server as if there were no proxy. An error ends the run.
	Observe func(*Traffic) error
}

// Proxy passes datagrams between clients and a server, which sees a different port for each client.
type Proxy struct {
	session
	options  ProxyOptions
	listener *net.UDPConn
	clients  map[netip.AddrPort]*proxyClient // under the lock
}

type proxyClient struct {
	link
	upstream           *net.UDPConn
	toServer, toClient flow
	lastActive         time.Time
}

// Listen opens the proxy's port. The caller must then call [Proxy.Run], which ending ctx interrupts.
func Listen(ctx context.Context, options ProxyOptions) (*Proxy, error) {
	options.MaxClients, options.Idle = cmp.Or(options.MaxClients, 1024), cmp.Or(options.Idle, time.Minute)
	listen, to := options.Listen.addr, options.To.addr
	switch {
	case !listen.IsValid():
		return nil, errors.New("a proxy needs an address to listen on")
	case options.MaxClients < 0 || options.Idle < 0:
		return nil, errors.New("the limit on clients and their idle time must be above 0")
	case listen == to, listen.Port() == to.Port() && listen.Addr().IsUnspecified() && to.Addr().IsLoopback():
		return nil, fmt.Errorf("the proxy would send to itself at %v; give it a port of its own", to)
	}
	p := &Proxy{options: options, clients: map[netip.AddrPort]*proxyClient{}}
	if err := p.start(ctx, options.To, options.Impairments, options.Observe); err != nil {
		return nil, err
	}
	var err error
	p.listener, err = udpsocket.Listen(listen)
	if err != nil {
		p.fail(err)
		return nil, fmt.Errorf("cannot listen on %v: %w", listen, cause(err))
	}
	return p, nil
}

// Addr returns where the proxy listens.
func (p *Proxy) Addr() netip.AddrPort { return unmap(p.listener.LocalAddr().(*net.UDPAddr).AddrPort()) }

// Run passes datagrams on until it is interrupted, which is no error, or until the server or the observer fails.
func (p *Proxy) Run() (Summary, error) {
	began := time.Now()
	p.readers.Go(p.readClients)
	sweep := time.NewTicker(max(p.options.Idle/4, time.Millisecond))
	defer sweep.Stop()
	for p.err() == nil {
		select {
		case now := <-sweep.C:
			p.expire(now)
		case <-p.ctx.Done():
		}
	}
	p.mu.Lock()
	p.listener.Close()
	for _, c := range p.clients {
		c.upstream.Close()
	}
	p.mu.Unlock()
	summary, err := p.finish()
	summary.Elapsed = time.Since(began)
	return summary, err
}

func (p *Proxy) readClients() {
	buf := make([]byte, maxDatagram)
	for {
		n, from, err := p.listener.ReadFromUDPAddrPort(buf)
		if err != nil {
			p.fail(fmt.Errorf("cannot read from clients: %w", cause(err)))
			return
		}
		p.mu.Lock()
		if p.err() == nil {
			p.fromClient(unmap(from), buf[:n])
		}
		p.mu.Unlock()
	}
}

func (p *Proxy) fromClient(from netip.AddrPort, payload []byte) {
	c := p.clients[from]
	if c == nil {
		var err error
		c, err = p.admit(from)
		if err != nil {
			p.dropped(err)
			return
		}
	}
	c.lastActive = time.Now()
	p.delayer.send(&c.toServer, payload)
}

func (p *Proxy) admit(from netip.AddrPort) (*proxyClient, error) {
	if len(p.clients) >= p.options.MaxClients {
		return nil, fmt.Errorf("%v is a client past the limit of %d", from, p.options.MaxClients)
	}
	upstream, err := p.dialUDP()
	if err != nil {
		return nil, err
	}
	number := p.summary.Clients
	c := &proxyClient{link: link{client: number, clientAddr: from, serverAddr: p.server}, upstream: upstream}
	if from.Addr().Is4() != p.server.Addr().Is4() {
		// One packet cannot have both families, so the server is shown on the client's own loopback.
		c.serverAddr = netip.AddrPortFrom(loopbackLike(from.Addr()), p.server.Port())
	}
	c.toServer = p.delayer.newFlow(2*number, func(payload []byte) { p.sendUDP(&c.link, upstream, payload) })
	c.toClient = p.delayer.newFlow(2*number+1, func(payload []byte) {
		if _, err := p.listener.WriteToUDPAddrPort(payload, from); err != nil {
			p.dropped(err)
			return
		}
		p.countAndObserve(&c.link, true, payload)
	})
	p.clients[from] = c
	p.summary.Clients++
	p.readers.Go(func() {
		p.readUDP(upstream, func(payload []byte) {
			if p.err() == nil {
				c.lastActive = time.Now()
				p.delayer.send(&c.toClient, payload)
			}
		})
	})
	return c, nil
}

func loopbackLike(a netip.Addr) netip.Addr {
	if a.Is4() {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return netip.IPv6Loopback()
}

func (p *Proxy) expire(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for from, c := range p.clients {
		if now.Sub(c.lastActive) > p.options.Idle && c.toServer.waiting == 0 {
			c.upstream.Close()
			delete(p.clients, from)
			p.summary.Expired++
		}
	}
}
