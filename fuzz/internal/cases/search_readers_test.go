package cases

import "github.com/pktool/pktool/schema/codec"

// A game is a reader with a state, and with faults that each need several messages. It is given those that decode.
type game interface {
	read(name string, body codec.Node) (accepted bool)
}

// faults notes the fault that a message has reached.
type faults struct {
	reached    string
	anyVersion bool
}

func (f *faults) when(condition bool, name string) {
	if condition && f.reached == "" {
		f.reached = name
	}
}

func field(n codec.Node, name string) int { return int(n.Child(name).Int().Int64()) }

const worldSchema = `
enum Sort u2 { walker, cart, tower }
enum Action u3 { move, attack, dismount, follow, stop }
struct Join { version u16; team int(0, 3); name string(int(1, 16)) }
struct Spawn { id u16; sort Sort; health u8 }
struct Despawn { unit u32 }
struct Order { who u16; action Action; target u16 }
struct Attach { child u16; parent u16 }
struct Mount { rider u16; cart u16 }
struct Fragment { message u8; index u8; count int(1, 16); data bytes(int(0, 64)) }
struct Heal { id u16; amount u8 }
struct Rename { name string(int(1, 32)) }
struct Group { number int(0, 9); units [int(0, 8)]u16 }
struct Recall { number int(0, 9) }
struct Ping { time u32 }
union Body u8 {
	join Join; leave; spawn Spawn; despawn Despawn; order Order; attach Attach; mount Mount; fragment Fragment
	heal Heal; rename Rename; group Group; recall Recall; ping Ping; chat string(u8)
}
struct M { crc u32 = crc32(seq..); seq u16; body Body; align }`

// worldFaults is ordered from those that are found soonest.
var worldFaults = []string{
	"order after despawn", "second join with units", "slots leak", "counts disagree", "table full", "too many partial messages",
	"heal of the moved unit", "recall of a dead unit", "orphan is moved", "health wraps", "cycle of three", "follows each other",
	"chat after a longer name", "fragment twice", "dismount from a despawned cart", "order after rejoin",
	"last fragment first is longer",
}

type unit struct {
	sort, health             int
	parent, cart, follows    *unit
	dead, moved, fromEarlier bool
}

type partial struct {
	count, pieces, lastSize int
	have                    map[int]bool
}

type world struct {
	*faults
	joined, grew bool
	name         int
	units, gone  map[int]*unit
	order        []*unit
	spawns       int
	partials     map[int]*partial
	groups       map[int][]*unit
}

func newWorld(f *faults) game {
	return &world{
		faults: f, units: map[int]*unit{}, gone: map[int]*unit{},
		partials: map[int]*partial{}, groups: map[int][]*unit{},
	}
}

func (w *world) read(name string, n codec.Node) bool {
	switch {
	case name == "ping":
		return true
	case name == "join":
		current := w.anyVersion || field(n, "version") == 3
		w.when(w.joined && len(w.units) > 1 && current, "second join with units")
		if w.joined || !current {
			return false
		}
		w.joined, w.name = true, n.Child("name").Len()
		return true
	case !w.joined:
		return false
	}
	switch name {
	case "leave":
		for id, u := range w.units {
			u.fromEarlier, w.gone[id] = true, u
		}
		w.joined, w.units, w.order = false, map[int]*unit{}, nil
	case "spawn":
		return w.spawn(n)
	case "despawn":
		return w.despawn(field(n, "unit"))
	case "order":
		return w.command(n)
	case "attach":
		child, parent := w.units[field(n, "child")], w.units[field(n, "parent")]
		if child == nil || parent == nil || child == parent || parent.parent == child {
			return false
		}
		w.when(parent.parent != nil && parent.parent.parent == child, "cycle of three")
		child.parent = parent
	case "mount":
		rider, cart := w.units[field(n, "rider")], w.units[field(n, "cart")]
		if rider == nil || cart == nil || rider.sort != 0 || cart.sort != 1 {
			return false
		}
		rider.cart = cart
	case "fragment":
		return w.fragment(n)
	case "heal":
		u := w.units[field(n, "id")]
		if u == nil || field(n, "amount") > 50 {
			return false
		}
		w.when(u.moved, "heal of the moved unit")
		u.health += field(n, "amount")
		w.when(u.health > 255, "health wraps")
	case "rename":
		w.grew = n.Child("name").Len() > w.name+16
	case "chat":
		w.when(w.grew && n.Len() > 200, "chat after a longer name")
	case "group":
		var members []*unit
		for id := range n.Child("units").Items() {
			members = append(members, w.units[int(id.Int().Int64())])
			if members[len(members)-1] == nil {
				return false
			}
		}
		w.groups[field(n, "number")] = members
	case "recall":
		members := w.groups[field(n, "number")]
		w.when(len(members) > 1 && members[0] != members[1] && members[1].dead, "recall of a dead unit")
		return len(members) > 0
	}
	return true
}

func (w *world) spawn(n codec.Node) bool {
	id := field(n, "id")
	if id == 0 || w.units[id] != nil || field(n, "health") > 100 {
		return false
	}
	w.spawns++
	w.when(len(w.units) == 8, "table full")
	delete(w.gone, id)
	w.when(w.spawns-len(w.units) > 4, "slots leak")
	w.units[id] = &unit{sort: field(n, "sort"), health: field(n, "health")}
	w.order = append(w.order, w.units[id])
	return true
}

func (w *world) despawn(id int) bool {
	u := w.units[id]
	if u == nil {
		return false
	}
	if len(w.order) > 2 && w.order[0] == u {
		w.order[len(w.order)-1].moved = true
	}
	u.dead, w.gone[id] = true, u
	delete(w.units, id)
	return true
}

func (w *world) command(n codec.Node) bool {
	u, action, target := w.units[field(n, "who")], field(n, "action"), w.units[field(n, "target")]
	old := w.gone[field(n, "who")]
	if old != nil {
		w.when(old.dead, "order after despawn")
		w.when(old.fromEarlier && action == 1 && target != nil, "order after rejoin")
	}
	if u == nil || (action == 1 || action == 3) && (target == nil || target == u) || action == 2 && u.cart == nil {
		return false
	}
	w.when(action == 2 && u.cart.dead, "dismount from a despawned cart")
	w.when(action == 0 && u.parent != nil && u.parent.dead, "orphan is moved")
	if action == 3 {
		w.when(target.follows == u, "follows each other")
		u.follows = target
	}
	return true
}

func (w *world) fragment(n codec.Node) bool {
	id, index, count, size := field(n, "message"), field(n, "index"), field(n, "count"), n.Child("data").Len()
	if index >= count || size == 0 {
		return false
	}
	p := w.partials[id]
	if p == nil {
		w.when(len(w.partials) == 6, "too many partial messages")
		p = &partial{count: count, have: map[int]bool{}}
		w.partials[id] = p
	}
	w.when(index >= p.count, "counts disagree")
	if count != p.count {
		return false
	}
	if index == count-1 {
		p.lastSize = size
	}
	w.when(count > 2 && len(p.have) == count-1 && !p.have[index] && p.lastSize > size+8, "last fragment first is longer")
	p.have[index] = true
	p.pieces++
	if p.pieces == count {
		w.when(count > 3 && len(p.have) == count-1, "fragment twice")
		delete(w.partials, id)
	}
	return true
}

const marketSchema = `
enum Op u8 {
	hello, login, create, enter, ready, start, buy, sell, offer, confirm, cancel,
	resize, equip, begin, chunk, finish, quit, ack
}
struct M {
	seq u8
	op Op
	switch op {
		case hello: nonce u32
		case login: proof u32; user string(u8)
		case create: room string(int(1, 12)); seats int(1, 8)
		case enter: where string(int(1, 20))
		case ready: on bool; align
		case buy: item u32; slot u8; quantity u16
		case sell: from u8; amount varint
		case offer: trade u16; goods u8
		case confirm: deal varint
		case cancel: which u16
		case resize: slots int(1, 32)
		case equip: index u8
		case begin: file u8; total u16
		case chunk: part u8; offset u16; data bytes(u8)
		case finish: done u8
		case ack: last u8
		default:
	}
	align
}`

// marketFaults is ordered as worldFaults is.
var marketFaults = []string{
	"second login", "confirm after cancel", "quit with an offer", "two offers of one slot", "sell what is equipped",
	"start twice", "finish twice", "unready after start", "equip past a smaller bag", "stack wraps", "confirm after sale",
	"enter an older room", "three chunks overrun", "chunk after a smaller begin",
}

type market struct {
	*faults
	stage, nonce, size int // stages: greeted, logged in, in a room, ready, started
	rooms              []string
	bag, items         map[int]int
	equipped           int
	offers             map[int]int
	cancelled, spent   map[int]bool
	totals, got        map[int]int
	chunks             map[int]int
	finished           map[int]bool
}

func newMarket(f *faults) game {
	return &market{
		faults: f, size: 16, equipped: -1,
		bag: map[int]int{}, items: map[int]int{}, offers: map[int]int{}, cancelled: map[int]bool{},
		spent: map[int]bool{}, totals: map[int]int{}, got: map[int]int{}, chunks: map[int]int{}, finished: map[int]bool{},
	}
}

func (m *market) read(name string, n codec.Node) bool {
	advance := func(from int, allowed bool) bool {
		if allowed && m.stage == from {
			m.stage++
			return true
		}
		return false
	}
	switch name {
	case "hello":
		if m.stage == 0 {
			m.nonce = field(n, "nonce")
		}
		return advance(0, m.nonce > 1000)
	case "login":
		proven := field(n, "proof") == m.nonce+1 && n.Child("user").Len() > 0
		m.when(proven && m.stage > 2, "second login")
		return advance(1, proven)
	case "create":
		if m.stage == 2 {
			m.rooms = append(m.rooms, string(n.Child("room").Bytes()))
		}
		return m.stage == 2
	case "enter":
		where := string(n.Child("where").Bytes())
		last := len(m.rooms) - 1
		m.when(m.stage == 2 && last > 2 && where == m.rooms[0] && where != m.rooms[last], "enter an older room")
		return advance(2, last >= 0 && where == m.rooms[last])
	case "ready":
		m.when(m.stage == 5 && field(n, "on") == 0 && len(m.bag) > 0, "unready after start")
		return advance(3, field(n, "on") == 1)
	case "start":
		m.when(m.stage == 5 && m.equipped >= 0, "start twice")
		return advance(4, true)
	case "quit":
		m.when(len(m.offers) > 0, "quit with an offer")
		m.stage = 0
		return true
	case "begin", "chunk", "finish":
		return m.stage >= 2 && m.transfer(name, n)
	}
	return m.stage >= 2 && m.trade(name, n)
}

func (m *market) trade(name string, n codec.Node) bool {
	switch name {
	case "buy":
		slot, quantity := field(n, "slot"), field(n, "quantity")
		if slot >= m.size || quantity == 0 || quantity > 20000 || m.bag[slot] > 0 && m.items[slot] != field(n, "item") {
			return false
		}
		m.items[slot] = field(n, "item")
		m.bag[slot] += quantity
		m.when(m.bag[slot] > 65535, "stack wraps")
	case "sell":
		slot, amount := field(n, "from"), field(n, "amount")
		if amount <= 0 || amount > m.bag[slot] {
			return false
		}
		m.bag[slot] -= amount
		m.when(m.bag[slot] == 0 && m.equipped == slot && amount > 1, "sell what is equipped")
	case "offer":
		_, open := m.offers[field(n, "trade")]
		if open || m.bag[field(n, "goods")] == 0 {
			return false
		}
		m.offers[field(n, "trade")] = field(n, "goods")
	case "confirm":
		slot, open := m.offers[field(n, "deal")]
		m.when(!open && m.cancelled[field(n, "deal")], "confirm after cancel")
		if !open {
			return false
		}
		m.when(m.spent[slot] && m.bag[slot] == 0, "two offers of one slot")
		m.when(m.bag[slot] == 0, "confirm after sale")
		m.bag[slot], m.spent[slot] = 0, true
		delete(m.offers, field(n, "deal"))
	case "cancel":
		_, open := m.offers[field(n, "which")]
		m.cancelled[field(n, "which")] = open
		delete(m.offers, field(n, "which"))
		return open
	case "resize":
		m.size = field(n, "slots")
	case "equip":
		if m.bag[field(n, "index")] == 0 {
			return false
		}
		m.equipped = field(n, "index")
		m.when(m.equipped >= m.size, "equip past a smaller bag")
	}
	return true
}

func (m *market) transfer(name string, n codec.Node) bool {
	switch name {
	case "begin":
		if field(n, "total") == 0 || field(n, "total") > 512 {
			return false
		}
		m.totals[field(n, "file")] = field(n, "total")
	case "chunk":
		file, size := field(n, "part"), n.Child("data").Len()
		if m.totals[file] == 0 || field(n, "offset") != m.got[file] || size == 0 || size > m.totals[file] {
			return false
		}
		m.when(m.got[file] > m.totals[file], "chunk after a smaller begin")
		if m.got[file]+size > m.totals[file] {
			m.when(m.chunks[file] == 2, "three chunks overrun")
			return false
		}
		m.got[file] += size
		m.chunks[file]++
	case "finish":
		file := field(n, "done")
		if m.totals[file] == 0 || m.got[file] != m.totals[file] {
			return false
		}
		m.when(m.finished[file], "finish twice")
		m.finished[file] = true
	}
	return true
}
