// A game server that reads match.pks, with planted faults that each need several messages. The environment variable FAULT
// switches one on, and each ends in an assertion of its own.
//
//   cc -O1 match.c -o match    speaks the protocol of pktool fuzz --persistent
//
// The length 0xFFFFFFFF, with no bytes after it, makes the server forget everything and answer 0.
#undef NDEBUG
#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool fault(const char *name) {
    static const char *on;
    if (!on) on = getenv("FAULT") ? getenv("FAULT") : "";
    return strcmp(on, name) == 0;
}

// REQUIRE is a check that a fault leaves out.
#define REQUIRE(holds, name) do { if (!(holds) && !fault(name)) return false; } while (0)

enum { JOIN, LEAVE, SPAWN, DESPAWN, ORDER, BOARD, UNLOAD, BUY, DROP, OFFER, CONFIRM, CANCEL, FRAGMENT, END_TURN };
enum { WORKER, SOLDIER, TRANSPORT };
enum { MOVE, ATTACK, HOLD };
enum { MAP = 1024, NAME = 16, UNITS = 8, ORDERS = 6, ITEMS = 4, PARTS = 16, PART_SIZE = 64, UPLOAD_TURNS = 5 };

// The wire.

typedef struct { const uint8_t *at, *end; bool bad; } Reader;
typedef struct { int x, y; } Point;

typedef struct {
    int seq, type, team, unit, other, kind, action, queued, item, count, index, total, size;
    Point at;
    const uint8_t *data;
} Message;

static const uint8_t *skip(Reader *r, int size) {
    if (r->end - r->at < size) r->bad = true;
    if (r->bad) return NULL;
    r->at += size;
    return r->at - size;
}

static int u8(Reader *r, int min, int max) {
    const uint8_t *p = skip(r, 1);
    if (p && (*p < min || *p > max)) r->bad = true;
    return r->bad ? 0 : *p;
}

static int u16(Reader *r) {
    const uint8_t *p = skip(r, 2);
    return p ? p[0] | p[1] << 8 : 0;
}

static Point point(Reader *r) {
    int x = u16(r);
    int y = u16(r);
    if (x >= MAP || y >= MAP) r->bad = true;
    return (Point){x, y};
}

static bool parse(Reader *r, Message *m) {
    m->seq = u16(r);
    m->type = u8(r, JOIN, END_TURN);
    switch (m->type) {
    case JOIN:
        m->team = u8(r, 0, 1);
        m->size = u8(r, 1, NAME);
        m->data = skip(r, m->size);
        break;
    case SPAWN:
        m->unit = u16(r);
        m->kind = u8(r, WORKER, TRANSPORT);
        m->at = point(r);
        break;
    case DESPAWN: case UNLOAD:
        m->unit = u16(r);
        break;
    case ORDER:
        m->unit = u16(r);
        m->action = u8(r, MOVE, HOLD);
        if (m->action == MOVE) m->at = point(r);
        if (m->action == ATTACK) m->other = u16(r);
        m->queued = u8(r, 0, 1);
        break;
    case BOARD:
        m->unit = u16(r);
        m->other = u16(r);
        break;
    case BUY: case DROP: case OFFER:
        m->item = u8(r, 0, ITEMS - 1);
        m->count = u8(r, 1, 99);
        break;
    case FRAGMENT:
        m->index = u8(r, 0, PARTS - 1);
        m->total = u8(r, m->index + 1, PARTS);
        m->size = u8(r, 1, PART_SIZE);
        m->data = skip(r, m->size);
        break;
    }
    return !r->bad && r->at == r->end;
}

// The state.

typedef struct Unit Unit;
typedef struct { int action; Point to; Unit *target; } Order;
struct Unit { bool live; int id, kind, pending; Point at; Unit *carrier, *attacker; Order orders[ORDERS]; };
typedef struct { bool open; int item, count; unsigned session; } Trade;
typedef struct { int total, received, idle, sizes[PARTS]; uint8_t *parts; } Upload;

static struct { bool heard; int seq; unsigned lost, session; } peer;
static struct { bool joined; char name[NAME]; uint8_t stock[ITEMS], banner[PARTS * PART_SIZE]; } player;
static struct { int seats[2], count; Unit units[UNITS], *recent; } world;
static Trade trade;
static Upload upload;

#define EACH_UNIT(u) for (Unit *u = world.units; u < world.units + UNITS; u++)
#define CLEAR(v) memset(&(v), 0, sizeof(v))

static void end_upload(void) {
    free(upload.parts);
    CLEAR(upload);
}

// Sessions.

// in_order drops a message that is no newer than the last one, and counts those that never came.
static bool in_order(int seq) {
    if (peer.heard) {
        if ((int16_t)(seq - peer.seq) <= 0) return false;
        int gap = fault("seq-wrap") ? seq - peer.seq : (uint16_t)(seq - peer.seq);
        assert(gap > 0);
        peer.lost += gap - 1;
    }
    peer.heard = true;
    peer.seq = seq;
    return true;
}

static bool join(const Message *m) {
    REQUIRE(!player.joined, "second-join");
    player.joined = true;
    memcpy(player.name, m->data, m->size);
    peer.session++;
    world.seats[m->team]++;
    assert(world.seats[0] + world.seats[1] == 1);
    return true;
}

static bool leave(void) {
    CLEAR(player);
    CLEAR(world);
    if (!fault("trade-outlives-player")) CLEAR(trade);
    end_upload();
    return true;
}

// Units.

// find remembers its last answer, as most messages are about the unit that the one before was about.
static Unit *find(int id) {
    if (world.recent && world.recent->id == id) {
        assert(world.recent->live);
        return world.recent;
    }
    EACH_UNIT(u)
        if (u->live && u->id == id) return world.recent = u;
    return NULL;
}

static bool spawn(const Message *m) {
    if (find(m->unit)) return false;
    REQUIRE(world.count < UNITS, "many-units");
    int slot = 0;
    while (slot < UNITS && world.units[slot].live) slot++;
    assert(slot < UNITS);
    Unit *u = &world.units[slot];
    u->live = true;
    u->id = m->unit;
    u->kind = m->kind;
    u->at = m->at;
    u->carrier = u->attacker = NULL;
    if (!fault("inherited-orders")) u->pending = 0;
    world.count++;
    return true;
}

static bool despawn(const Message *m) {
    Unit *gone = find(m->unit);
    if (!gone) return false;
    EACH_UNIT(u) {
        if (u->carrier == gone) u->carrier = NULL;
        if (u->attacker == gone) u->attacker = NULL;
        for (int i = 0; i < u->pending; i++)
            if (u->orders[i].target == gone && !fault("dead-target")) u->orders[i] = (Order){.action = HOLD};
    }
    gone->live = false;
    world.count--;
    if (!fault("use-after-despawn")) world.recent = NULL;
    return true;
}

static bool order(const Message *m) {
    Unit *u = find(m->unit);
    Unit *target = m->action == ATTACK ? find(m->other) : NULL;
    if (!u) return false;
    if (m->action == ATTACK && (u->kind != SOLDIER || !target || target == u)) return false;
    if (!m->queued) u->pending = 0;
    REQUIRE(u->pending < ORDERS, "many-orders");
    assert(u->pending < ORDERS);
    u->orders[u->pending++] = (Order){m->action, m->at, target};
    return true;
}

// outermost is the unit that stands on the map: u itself, or the last of its carriers.
static Unit *outermost(Unit *u) {
    for (int depth = 0; u->carrier; depth++) {
        assert(depth < UNITS);
        u = u->carrier;
    }
    return u;
}

static bool board(const Message *m) {
    Unit *u = find(m->unit);
    Unit *carrier = find(m->other);
    if (!u || !carrier || u == carrier || u->carrier || carrier->kind != TRANSPORT) return false;
    REQUIRE(outermost(carrier) != u, "carrier-cycle");
    u->carrier = carrier;
    u->at = outermost(u)->at;
    return true;
}

static bool unload(const Message *m) {
    Unit *u = find(m->unit);
    if (!u || !u->carrier) return false;
    u->at = outermost(u)->at;
    u->carrier = NULL;
    return true;
}

static void obey(Unit *u) {
    Order next = u->orders[0];
    u->pending--;
    memmove(u->orders, u->orders + 1, u->pending * sizeof next);
    if (next.action == MOVE) u->at = next.to;
    if (next.action != ATTACK) return;
    assert(u->kind == SOLDIER);
    assert(next.target->live);
    next.target->attacker = u;
}

// Goods.

static bool buy(const Message *m) {
    int before = player.stock[m->item];
    REQUIRE(before + m->count <= UINT8_MAX, "stock-wrap");
    player.stock[m->item] += m->count;
    assert(player.stock[m->item] > before);
    return true;
}

static bool drop(const Message *m) {
    int offered = trade.open && trade.item == m->item ? trade.count : 0;
    if (m->count > player.stock[m->item]) return false;
    REQUIRE(m->count <= player.stock[m->item] - offered, "drop-offered");
    player.stock[m->item] -= m->count;
    return true;
}

static bool offer(const Message *m) {
    if (trade.open || m->count > player.stock[m->item]) return false;
    trade = (Trade){true, m->item, m->count, peer.session};
    return true;
}

static bool close_trade(bool confirmed) {
    if (!trade.open) return false;
    trade.open = false;
    if (!confirmed) return true;
    assert(trade.session == peer.session);
    assert(player.stock[trade.item] >= trade.count);
    player.stock[trade.item] -= trade.count;
    return true;
}

// The banner.

static void assemble(void) {
    uint8_t *to = player.banner;
    for (int i = 0; i < upload.total; i++) {
        assert(upload.sizes[i] > 0);
        memcpy(to, upload.parts + i * PART_SIZE, upload.sizes[i]);
        to += upload.sizes[i];
    }
    end_upload();
}

static bool fragment(const Message *m) {
    if (upload.total == 0) upload = (Upload){.total = m->total, .parts = malloc(m->total * PART_SIZE)};
    REQUIRE(m->total == upload.total, "totals-disagree");
    REQUIRE(upload.sizes[m->index] == 0, "repeated-fragment");
    assert(m->index < upload.total);
    assert(upload.parts != NULL);
    memcpy(upload.parts + m->index * PART_SIZE, m->data, m->size);
    upload.sizes[m->index] = m->size;
    upload.idle = 0;
    if (++upload.received == upload.total) assemble();
    return true;
}

static void expire_upload(void) {
    free(upload.parts);
    upload.parts = NULL;
    if (!fault("expired-upload")) CLEAR(upload);
}

// The loop.

static bool end_turn(void) {
    EACH_UNIT(u)
        if (u->live && !u->carrier && u->pending > 0) obey(u);
    if (upload.parts && ++upload.idle == UPLOAD_TURNS) expire_upload();
    return true;
}

static bool handle(const uint8_t *data, size_t size) {
    Reader r = {data, data + size, false};
    Message m = {0};
    if (!parse(&r, &m) || !in_order(m.seq)) return false;
    if (m.type != JOIN && !player.joined) return false;
    switch (m.type) {
    case JOIN: return join(&m);
    case LEAVE: return leave();
    case SPAWN: return spawn(&m);
    case DESPAWN: return despawn(&m);
    case ORDER: return order(&m);
    case BOARD: return board(&m);
    case UNLOAD: return unload(&m);
    case BUY: return buy(&m);
    case DROP: return drop(&m);
    case OFFER: return offer(&m);
    case CONFIRM: return close_trade(true);
    case CANCEL: return close_trade(false);
    case FRAGMENT: return fragment(&m);
    case END_TURN: return end_turn();
    }
    return false;
}

static void reset(void) {
    leave();
    CLEAR(trade);
    CLEAR(peer);
}

int main(void) {
    uint8_t n[4];
    while (fread(n, 1, 4, stdin) == 4) {
        uint32_t size = n[0] | n[1] << 8 | n[2] << 16 | (uint32_t)n[3] << 24;
        bool accepted = true;
        if (size == UINT32_MAX) {
            reset();
        } else {
            uint8_t *packet = malloc(size ? size : 1); // of the exact size, so that a read past the end is caught
            bool whole = packet && fread(packet, 1, size, stdin) == size;
            accepted = whole && handle(packet, size);
            free(packet);
            if (!whole) return 1;
        }
        putchar(accepted ? 0 : 1);
        fflush(stdout);
    }
    reset();
}
