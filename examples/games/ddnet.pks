// DDNet: the protocol of Teeworlds 0.6, with a token at the end of each packet. Tried on a 16.4 server.
protocol {
    port      8303
    transport Packet
}

// Six bits, a sign that means the complement, and the rest as a varint.
func magnitude(v) = v < 0 ? ^v : v
struct Int = v {
    _low      u6   @write(magnitude(v) & 63)
    _negative bool @write(v < 0)
    _more     bool @write(magnitude(v) > 63)
    if _more { _high varint @write(magnitude(v) >> 6) }
    let v i32 = ((_high ?? 0) << 6 | _low) ^ -u8(_negative)
}

// ---- Packets

// What a live server has chosen, which a replay returns.
table Token   bytes(4) @connection
table LastSeq u10      @connection

struct Packet {
    _ack_high u4 @write(ack >> 8)
    is_control bool; connectionless bool; resend bool; compressed bool
    _ack_low u8 @write(ack & 255)
    let ack u12 = _ack_high << 8 | _ack_low @echo(LastSeq)
    if connectionless {
        data bytes(...)
    } else {
        _count u8 @write(len(body.chunks) ?? 0)
        if is_control {
            control Control; data bytes(... - 4); token bytes(4) @echo(Token)
            if control == connect        { restart }
            if control == connect_accept { store Token = token }
        } else if compressed {
            body via<[until Symbol = 256]Symbol, Body(_count)>
            if more { spare u8 }   // older versions write a byte more when the last code fills its own
        } else {
            body Body(_count)
        }
    }
}

enum Control u8 { keep_alive, connect, connect_accept, accept, close }

struct Body(count) { chunks [count]Chunk; token bytes(4) @echo(Token) }

struct Chunk {
    _size_high u6 = (size(message) + size(part)) >> 4
    vital bool; resent bool
    _size_low u4 = (size(message) + size(part)) & 15
    _seq_high u4 @write((seq ?? 0) >> 6)
    if vital {
        _seq_low u8 @write(seq & 255)
        let seq u10 = _seq_high << 6 | _seq_low
        if !resent && ($from ?? client) == server { store LastSeq = seq }
    }
    _id peek<u8> @write(present(part) ? PartId : 0)
    if _id == PartId {
        part sized<Part>(_size_high << 4 | _size_low)
    } else {
        message sized<Message>(_size_high << 4 | _size_low) @deliver(order: seq, first: 1) @recover
    }
}

// A large snapshot is cut into parts.
const PartId = 5 << 1 | 1
struct Part {
    _id u8 = PartId
    tick Int; ticks_back Int; count Int; index Int; sum Int
    data bytes(Int) @deliver(as: JoinedSnapshot(tick, ticks_back), join: tick, index: index, count: count)
}

// ---- Messages

struct Message {
    _id Int @write(present(system) ? tag(system) << 1 | 1 : tag(game) << 1)
    if _id & 1 == 1 { system System(_id >> 1) } else { game Game(_id >> 1) }
}

union System(id) {
    extended Extended; info Info; map_change MapChange; connection_ready = 4
    empty_snapshot EmptySnapshot = 6; snapshot Snapshot; input_timing InputTiming = 9
    ready = 14; enter_game; input Input; ping = 22; pong
    other bytes(...) = default
}

union Game(id) {
    extended Extended; motd cstring; broadcast cstring; chat Chat; kill Kill; tuning [...]Int = 6
    ready_to_enter = 8; weapon_pickup Int; say Say = 17; set_team Int; start_info PlayerSetup = 20; change_info PlayerSetup
    other bytes(...) = default
}

struct Extended    { uuid bytes(16); data bytes(...) }
struct Info        { version cstring; password cstring }
struct MapChange   { name cstring; crc Int; size Int }
struct InputTiming { tick Int; time_left Int }
struct Input       { acked_tick Int; tick Int; _bytes Int = 40; controls Controls }
struct Controls    { direction Int; aim_x Int; aim_y Int; jump Int; fire Int; hook Int; flags Int; weapons [3]Int }
struct Chat        { team Int; client Int; text cstring }
struct Say         { team Int; text cstring }
struct Kill        { killer Int; victim Int; weapon Int; special Int }
struct PlayerSetup { name cstring; clan cstring; country Int; skin cstring; custom_colours Int; body Int; feet Int }

// ---- Snapshots

table Snapshots [i32, i32]Item   // by tick and key

// A snapshot is the changes to an earlier one, which the client has acknowledged.
struct Snapshot {
    tick       Int
    ticks_back Int
    sum        Int   // of every value in the whole snapshot; an edit leaves it as it was
    changes    sized<Changes(tick, tick - ticks_back, true)>(Int)
}
struct EmptySnapshot            { tick Int; ticks_back Int; changes Changes(tick, tick - ticks_back, false) }
struct JoinedSnapshot(at, back) { let tick = at; changes Changes(at, at - back, true) }

struct Changes(tick, base, any) {
    if base < 0 { store Snapshots[tick] = {} } else { store Snapshots[tick] = Snapshots[base] }
    if any {
        _removed Int = len(removed)
        _items   Int = len(items)
        _        Int
        removed  [_removed]Removal(tick)
        items    [_items]Change(tick, base)
    }
    store $world = Snapshots[tick]
}

struct Removal(tick) = key { key Int; delete Snapshots[tick, key] }

struct Change(tick, base) = item {
    _kind Int @write(tag(item.state))
    _id   Int @write(item.id)
    let _key = _kind << 16 | _id
    item  Item(_kind, _id, Snapshots[base, _key].state)
    store Snapshots[tick, _key] = item
}

struct Item(kind, number, old) {
    let key = kind << 16 | number @key
    let id u16 = number
    state State(kind, old)
}

// Each value is sent as what to add to the old one. An item that is new starts from zeros.
struct Sum(old) = v { _step Int @write(i32(v - (old ?? 0))); let v i32 = i32((old ?? 0) + _step) }
type Sums(n, old) = [n]Sum(old[$index])

union State(kind, old) {
    input        Sums(10, old.input) = 1
    projectile   Projectile(old.projectile)
    laser        Sums(5, old.laser)
    pickup       Pickup(old.pickup)
    flag         Point(old.flag, 1)
    game_info    Sums(8, old.game_info)
    game_data    Sums(4, old.game_data)
    core         Sums(15, old.core)
    character    Character(old.character)
    player       Player(old.player)
    client_info  Sums(17, old.client_info)
    spectator    Sums(3, old.spectator)
    event        Point(old.event, 0)
    explosion    Point(old.explosion, 0)
    spawn        Point(old.spawn, 0)
    hammer_hit   Point(old.hammer_hit, 0)
    death        Point(old.death, 1)          // whose
    global_sound Point(old.global_sound, 1)   // which
    sound        Point(old.sound, 1)
    damage       Point(old.damage, 1)   // its angle
    other        [Int]Sum(old.other.value[$index]) = default
}

struct Point(old, details) { x Sum(old.x); y Sum(old.y); if details > 0 { detail Sum(old.detail) } }
struct Pickup(old)         { x Sum(old.x); y Sum(old.y); type Sum(old.type); subtype Sum(old.subtype) }
struct Projectile(old) {
    x Sum(old.x); y Sum(old.y); vx Sum(old.vx); vy Sum(old.vy); weapon Sum(old.weapon); tick Sum(old.tick)
}
struct Player(old) {
    local Sum(old.local); client Sum(old.client); team Sum(old.team); score Sum(old.score); latency Sum(old.latency)
}
struct Character(old) {
    tick Sum(old.tick); x Sum(old.x); y Sum(old.y); vx Sum(old.vx); vy Sum(old.vy)
    angle Sum(old.angle); direction Sum(old.direction); jumped Sum(old.jumped); hook Sums(7, old.hook)
    flags Sum(old.flags); health Sum(old.health); armor Sum(old.armor); ammo Sum(old.ammo)
    weapon Sum(old.weapon); emote Sum(old.emote); attack_tick Sum(old.attack_tick)
}

// ---- Compression

// The code of each byte, and then that of the end. They were computed from the table of frequencies in
// Teeworlds' huffman.cpp, (c) Magnus Auvinen, under the zlib licence.
type Symbol = prefix(Codes)
const Codes = [
    "1", "0001", "01000", "01101000", "011110", "0110111", "01101100", "01110110", "00100", "0011001", "0101111", "01111111",
    "0100111", "011100", "00101111", "011101110", "0101011", "011001010", "0011101", "010101010", "00001111", "0111110110",
    "001011000", "001111100", "0000100", "001111001", "010010000", "000010110", "010100000", "0110011", "01010011",
    "0111010010", "001101011", "001100010", "010111011", "0110010111", "000011000", "010100010", "010110111", "010011010",
    "0110101", "01011100", "010010001", "0111111010", "001011011", "0110110101", "0111010001", "0110100110", "0111010111",
    "0111110010", "0111110100", "0101101011", "00111100010", "001110001011", "0111110101100", "010100011100", "001010111010",
    "000011100111", "000010100101", "001011100110", "0111110000111", "00101110000", "0110010110100", "010010101000",
    "01010010", "001111011", "0101101010", "0011000111", "0101100110", "0100110110", "0011110000", "0000111000", "0011111010",
    "00101001", "0101010010", "010101011", "0011000011", "0000101110", "01100100001", "01111110111", "01110101000",
    "01111101111", "01111100000", "0011011", "0010100001", "001101010", "01011101000", "01011000000", "0000110011",
    "01001010101", "0101000111010", "010110011110", "0101110100111", "001011100011", "0011111011100", "0101100111001",
    "0101100111000", "001110001010", "0110110100011", "0010101110001", "001110010001", "001110010000", "0010111001111",
    "0010111001110", "0111010110101", "0111010110100", "0101100111011", "0101100111010", "01110101001000", "001011100010",
    "0111010110111", "0110110100010", "0101110100110", "000011100110", "00001110010", "001011100101", "000010100100",
    "0110110100101", "01111101011010", "010100011101101", "0111010110110", "000010100111", "0010101110000", "0111010110001",
    "0110110100100", "001010101101", "01110101001001", "0011100011101", "00000", "0111111001", "001101001", "01111110110",
    "010110001", "01110111100", "010010100", "01110101011", "010110100", "01111100010", "010011001", "0010100000",
    "001011010", "01111110001", "001111111", "0011000110", "011001001", "01111110000", "001101000", "0000110010", "011000",
    "0101000110", "010011000", "01100100011", "001011001", "0100110111", "010101000", "01011101010", "010010111",
    "01111100011", "001110011", "0011100101", "001111110", "0101100001", "0111110011", "0111011111", "011011011", "001100000",
    "011010010", "0011000010", "010110110", "0110100111", "010110010", "0010101111", "010010110", "0000101111", "001010110",
    "01111101110", "00001101", "001010100", "000011101", "01110101010", "000010101", "01100100010", "010100001",
    "01110100111", "001010001", "01110100110", "001110000", "01110111101", "001111010", "0111010000", "001011101",
    "0101010011", "010111010111", "010010101101", "001111000111", "011011010011", "001110010011", "010111010110",
    "011111000010", "001111000110", "011111010101", "011011010000", "001110010010", "000010100110", "010100011111",
    "001111101101", "011101010011", "010010101100", "010010101111", "001111101100", "011001011001", "010111010010",
    "000010100001", "011001011000", "010100011110", "001010101100", "00111000100", "011001000001", "0111010110000",
    "001111101111", "0101100000101", "001010101111", "001010101110", "011001011011", "001110001101", "001010101001",
    "0111010110011", "001011100100", "0011111011101", "000010100000", "011111010111", "0101100000100", "001010101000",
    "0111010110010", "001010111011", "001010101011", "0111110000110", "011001000000", "000010100011", "001010101010",
    "01111101011011", "0011100011100", "010110011111", "010010101110", "010010101001", "000010100010", "001110001100",
    "0111110101001", "01010001110111", "0111110101000", "0111010100101", "001110001111", "0110010110101", "001010111001",
    "010110000011", "01001001", "010100011101100",
]
