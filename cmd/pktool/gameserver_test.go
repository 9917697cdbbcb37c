package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

// gameServerSchema is what a gameServer speaks.
const gameServerSchema = `
protocol { client Request; server Reply }
table Token u32 @connection
struct Request { token u32 @echo(Token); body Body }
union Body u8 { hello; level Level; spawn Entity; despawn Entity; order Entity }
struct Level { value int(0, 200) }
struct Entity { id u8 }
union Reply u8 { challenge Challenge; done u8 }
struct Challenge { token u32; store Token = token }
`

const (
	helloRequest = iota
	levelRequest
	spawnRequest
	despawnRequest
	orderRequest
)

// gameServer is a server to fuzz: `gameserver TRANSPORT ADDRESS [FLAG...]`.
// It answers each valid request that has its connection's token.
type gameServer struct {
	tokens, kick, mute, bareHello bool
	fault, opening                string
	slots                         int
	log                           *log.Logger

	mutex   sync.Mutex
	peers   *transport.Peers
	clients map[string]*gameClient
	haunted bool
}

func runGameServer() {
	s, flags := &gameServer{clients: map[string]*gameClient{}}, flag.NewFlagSet("gameserver", flag.ExitOnError)
	flags.BoolVar(&s.tokens, "token", false, "want a token back, which it gives on connecting or, over UDP, for a hello")
	flags.BoolVar(&s.kick, "kick", false, "end a connection after a bad request")
	flags.BoolVar(&s.mute, "mute", false, "answer nothing")
	flags.IntVar(&s.slots, "slots", 1<<20, "ignore any further connection")
	flags.StringVar(&s.fault, "fault", "", "faults, with commas between them")
	flags.StringVar(&s.opening, "connect", "", "end a connection whose connect data is not this list")
	logName := flags.String("log", os.DevNull, "append the accepted requests to this file")
	_ = flags.Parse(os.Args[3:]) // it exits on an error
	file, err := os.OpenFile(*logName, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err == nil {
		s.log = log.New(file, "", 0)
		time.AfterFunc(2*time.Minute, func() { log.Fatal("the test has left its server behind") })
		err = s.serve(os.Args[1], os.Args[2])
	}
	log.Fatal(err)
}

func (s *gameServer) serve(spec, address string) error {
	loaded, err := schema.Parse("game.pks", gameServerSchema, schema.Options{Transport: spec})
	if err != nil {
		return err
	}
	s.bareHello = transport.IsPlain(spec)
	s.peers, err = transport.NewPeers(loaded.Schema, loaded.Codec, codec.Limits{})
	if err != nil {
		return err
	}
	go s.tick()
	if s.peers.Stream {
		return s.serveTCP(address)
	}
	return s.serveUDP(address)
}

func (s *gameServer) serveUDP(address string) error {
	socket, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	s.log.Println("listening")
	for buffer := make([]byte, 1<<16); ; {
		n, from, err := socket.ReadFrom(buffer)
		if err != nil {
			return err
		}
		s.receive(from.String(), buffer[:n], func(packet []byte) { _, _ = socket.WriteTo(packet, from) })
	}
}

func (s *gameServer) serveTCP(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	s.log.Println("listening")
	for {
		socket, err := listener.Accept()
		if err != nil {
			return err
		}
		go s.serveStream(socket)
	}
}

func (s *gameServer) serveStream(socket net.Conn) {
	defer socket.Close()
	name, buffer := socket.RemoteAddr().String(), make([]byte, 1<<16)
	write := func(packet []byte) { _, _ = socket.Write(packet) }
	var err error
	for n := 0; err == nil && s.receive(name, buffer[:n], write); {
		n, err = socket.Read(buffer)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.leave(name)
}

func (s *gameServer) tick() {
	for now := range time.Tick(transport.TickInterval) {
		s.mutex.Lock()
		for _, c := range s.clients {
			c.write(c.peer.Tick(now))
		}
		s.mutex.Unlock()
	}
}

// receive takes a packet, and reports whether its connection goes on.
// As libraries do, it sends the acks before it runs the game.
func (s *gameServer) receive(name string, packet []byte, write func([]byte)) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.clients[name] == nil && len(s.clients) >= s.slots {
		return false
	}
	if s.clients[name] == nil {
		s.clients[name] = s.newClient(write)
	}
	c := s.clients[name]
	c.write(c.peer.Receive(time.Now(), packet, c))
	if c.peer.Status().Connected && !c.greeted && !s.bareHello {
		c.greeted = true
		c.reply(-1, append([]byte{0}, c.token[:]...))
	}
	welcome := c.peer.Status().Ended == nil
	for _, request := range c.inbox {
		welcome = welcome && (s.opening == "" || request.Arguments == s.opening) && (c.handle(request) || !s.kick)
	}
	c.inbox = nil
	stray := !c.spoke && !c.peer.Status().Connected // such as the ack of a goodbye
	if !welcome || stray {
		s.leave(name)
	}
	return welcome
}

func (s *gameServer) leave(name string) {
	c := s.clients[name]
	if c == nil {
		return
	}
	if s.has("leave") && len(c.despawned) > 0 {
		panic(errors.New("freed twice"))
	}
	s.haunted = s.haunted || c.marked
	c.write(c.peer.Close(time.Now()))
	delete(s.clients, name)
}

func (s *gameServer) has(fault string) bool {
	return slices.Contains(strings.Split(s.fault, ","), fault)
}

// gameClient is the server's side of a connection.
type gameClient struct {
	*gameServer
	peer                   transport.Peer
	socket                 func([]byte)
	token                  [4]byte
	spoke, greeted, marked bool
	inbox                  []transport.Message
	spawned, despawned     map[byte]bool
}

func (s *gameServer) newClient(socket func([]byte)) *gameClient {
	peer, err := s.peers.New(transport.PeerOptions{Server: true})
	if err != nil {
		log.Fatal(err)
	}
	c := &gameClient{gameServer: s, peer: peer, socket: socket, spawned: map[byte]bool{}, despawned: map[byte]bool{}}
	if s.tokens {
		_, _ = rand.Read(c.token[:]) // it never fails
	}
	c.write(peer.Open(time.Now()))
	return c
}

func (c *gameClient) Message(message transport.Message) {
	message.Payload = slices.Clone(message.Payload)
	c.inbox = append(c.inbox, message)
}

func (*gameClient) Lost(bool, string) {}
func (*gameClient) Control(string)    {}
func (*gameClient) Restart()          {}

func (c *gameClient) write(packets [][]byte) {
	for _, packet := range packets {
		c.spoke = true
		c.socket(packet)
	}
}

func (c *gameClient) reply(channel int, payload []byte) {
	if !c.mute {
		packets, _ := c.peer.Send(time.Now(), &transport.Message{Payload: payload, Channel: channel}) // the client may have left
		c.write(packets)
	}
}

// handle reports whether a request is well formed, and has the token.
func (c *gameClient) handle(request transport.Message) bool {
	p := request.Payload
	switch {
	case len(p) == 5 && p[4] == helloRequest && c.bareHello:
		c.reply(request.Channel, append([]byte{0}, c.token[:]...))
		return true
	case len(p) < 5 || c.tokens && !bytes.Equal(p[:4], c.token[:]):
		return false
	case len(p) == 5 && p[4] == helloRequest:
	case len(p) != 6 || !c.play(p[4], p[5]):
		return false
	}
	c.log.Printf("channel %d kind %d", request.Channel, p[4])
	c.reply(request.Channel, []byte{1, p[4]})
	return true
}

func (c *gameClient) play(kind, value byte) bool {
	switch kind {
	case levelRequest:
		c.setLevel(value)
		return value <= 200
	case spawnRequest:
		if c.has("id") && value == 255 {
			panic(errors.New("no such slot"))
		}
		if c.has("ghost") && c.haunted {
			panic(errors.New("the last player is gone"))
		}
		c.spawned[value] = true
	case despawnRequest:
		if c.has("ban") {
			c.slots = 0
			return false
		}
		if c.spawned[value] {
			c.despawned[value] = true
		}
	case orderRequest:
		if c.has("order") {
			panic(errors.New("no orders yet"))
		}
		if c.has("despawn") && c.despawned[value] {
			panic(errors.New("an order for an entity that is gone"))
		}
	default:
		return false
	}
	return true
}

func (c *gameClient) setLevel(value byte) {
	c.marked = c.marked || value == 200
	switch {
	case value <= 200:
	case c.has("level"):
		panic(fmt.Errorf("no level %d", value))
	case c.has("memory"):
		runtime.KeepAlive(make([]byte, int(value)<<23))
	case c.has("stall"):
		time.Sleep(time.Hour)
	case c.has("flood"):
		for {
			c.socket(append([]byte{0xe8, 3}, make([]byte, 1000)...))
		}
	case c.has("print"):
		for {
			fmt.Println(strings.Repeat("no such level ", 1000))
		}
	}
}
