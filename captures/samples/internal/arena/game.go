package main

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/pktool/pktool/schema/types"
)

const (
	tickRate  = 20
	ticks     = 100
	firstTick = 4200
	metre     = 256 // positions are whole steps, so that every machine makes the same bytes
)

var (
	server = netip.MustParseAddrPort("192.0.2.10:7777")
	start  = time.Date(2026, time.March, 14, 19, 30, 0, 0, time.UTC)
)

// message is the JSON of a packet's body, and where it goes.
type message struct {
	at     time.Duration
	from   types.Sender
	client netip.AddrPort
	body   string
}

type entity struct {
	id, x, y, heading, speed, health int // speed is in quarters of a metre a second
	kind                             string
	expires                          int // the tick at which it is removed, or 0
}

type player struct {
	*entity
	name, team    string
	address       netip.AddrPort
	joins, leaves int
	says          map[int]string
}

// headings are eight directions, as steps along x and y in tenths.
var headings = [8][2]int{{10, 0}, {7, 7}, {0, 10}, {-7, 7}, {-10, 0}, {-7, -7}, {0, -10}, {7, -7}}

type game struct {
	tick     int
	nextID   int
	entities []*entity
	players  []*player
	sent     []message
}

// play returns every message of the match.
func play() []message {
	g := &game{nextID: 1, players: []*player{
		{
			name: "Rook", team: "red", address: netip.MustParseAddrPort("198.51.100.21:50412"),
			leaves: ticks, says: map[int]string{14: "gl hf", 71: "guard is down"},
		},
		{
			name: "Vega", team: "blue", address: netip.MustParseAddrPort("203.0.113.7:61830"),
			joins: 8, leaves: 92, says: map[int]string{20: "¡suerte!", 90: "gg"},
		},
	}}
	for i := range 3 {
		x, y := (12*i-10)*metre, (20-9*i)*metre
		g.spawn(&entity{kind: "npc", x: x, y: y, heading: 3 * i, speed: 8 * (i % 2), health: 100})
	}
	g.spawn(&entity{kind: "pickup", x: 4 * metre, y: -6 * metre, health: 25, expires: 60})
	for g.tick = range ticks {
		for _, p := range g.players {
			g.act(p)
		}
		g.move()
		g.broadcast(fmt.Sprintf(`{"snapshot":{"tick":%d,"entities":[%s]}}`, firstTick+g.tick, g.snapshot()))
	}
	return g.sent
}

func (g *game) spawn(e *entity) *entity {
	e.id = g.nextID
	g.nextID++
	g.entities = append(g.entities, e)
	return e
}

func (g *game) send(from types.Sender, p *player, body string) {
	at := time.Duration(g.tick) * time.Second / tickRate
	count := len(g.sent)
	if count > 0 {
		at = max(at, g.sent[count-1].at+time.Duration(900+count*37%800)*time.Microsecond)
	}
	g.sent = append(g.sent, message{at, from, p.address, body})
}

func (g *game) broadcast(body string) {
	for _, p := range g.players {
		if p.joins <= g.tick && g.tick < p.leaves {
			g.send(types.Server, p, body)
		}
	}
}

func (g *game) act(p *player) {
	switch g.tick {
	case p.joins:
		x, y := (5*p.joins-20)*metre, 2*metre
		p.entity = g.spawn(&entity{kind: "player", x: x, y: y, heading: p.joins / 2, health: 100, expires: p.leaves})
		g.send(types.Client, p, fmt.Sprintf(`{"join":{"version":3,"team":%q,"name":%q}}`, p.team, p.name))
		g.send(types.Server, p, fmt.Sprintf(`{"welcome":{"player":%d,"tick_rate":%d,"map":"quarry"}}`, p.id, tickRate))
		return
	case p.leaves:
		g.send(types.Client, p, `{"leave":null}`)
	}
	if g.tick < p.joins || g.tick >= p.leaves {
		return
	}
	beat := g.tick + 5*p.id
	forward := min(beat/10%4, 1)
	strafe := beat/7%3 - 1
	fire := beat%13 == 0
	p.speed = 20 * forward
	if beat%16 == 0 {
		p.heading = (p.heading + 1) % len(headings)
	}
	g.send(types.Client, p, fmt.Sprintf(`{"input":{"tick":%d,"forward":%d,"strafe":%d,"aim":%d.%d,"fire":%t}}`,
		firstTick+g.tick, forward, strafe, 45*p.heading+beat%16*2, beat%4*25, fire))
	if fire {
		g.spawn(&entity{kind: "projectile", x: p.x, y: p.y, heading: p.heading, speed: 160, health: 1, expires: g.tick + 6})
	}
	if text, speaks := p.says[g.tick]; speaks {
		g.send(types.Client, p, fmt.Sprintf(`{"chat":%q}`, text))
		g.broadcast(fmt.Sprintf(`{"chat":{"player":%d,"text":%q}}`, p.id, text))
	}
}

func (g *game) move() {
	guard := g.entities[1]
	g.entities = slices.DeleteFunc(g.entities, func(e *entity) bool {
		e.x += headings[e.heading][0] * e.speed * metre / (40 * tickRate)
		e.y += headings[e.heading][1] * e.speed * metre / (40 * tickRate)
		if e.expires == 0 || e.expires != g.tick {
			return false
		}
		if e.kind == "projectile" {
			guard.health = max(guard.health-12, 0)
		}
		g.broadcast(fmt.Sprintf(`{"despawn":{"id":%d}}`, e.id))
		return true
	})
	if guard.health == 0 {
		guard.speed = 0
	}
}

func (g *game) snapshot() string {
	var list []string
	for _, e := range g.entities {
		motion := `false`
		if e.speed > 0 {
			motion = fmt.Sprint(`true,"speed":`, float64(e.speed)/4)
		}
		list = append(list, fmt.Sprintf(`{"id":%d,"kind":%q,"x":%v,"y":%v,"yaw":%d,"moving":%s,"health":%d}`,
			e.id, e.kind, float64(e.x)/metre, float64(e.y)/metre, 45*e.heading, motion, e.health))
	}
	return strings.Join(list, ",")
}
