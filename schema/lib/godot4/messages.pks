// Godot 4's high-level multiplayer (SceneMultiplayer) over ENet, as of 4.6.3. Godot 3 has another format.

protocol {
    transport enet
    root      Message
}

// Minor is the x of Godot 4.x. Before 4.3, confirm_path has a path in place of its id.
const Minor = 6

// ---- What only the game knows

// Message is for a game of which nothing is known. A game's schema gives Game three types of its own in place of these.
type Message = Game<NoMethods, NoScenes, NoProperties>

// The name of method `id` of the script whose method names have that MD5.
struct NoMethods(checksum, id) = name @omit { if false { let name Text = "" } }

// The same for one list of names. An id beyond the list has no name.
struct Listed(names, id) = name @omit { if id >= 0 && id < len(names) { let name Text = names[id] } }

// The path of the node that a spawner adds to, and the path from the new node to the synchronizer at that place in its spawn message.
struct NoScenes(spawner, scene, place) { let parent = ""; let synchronizer = "" }

// A field for each row of the replication config of the synchronizer s, which is a Sending.
struct NoProperties(s) @merge {}

// Rows of a replication config, by their mode. `spawn` is the row's checkbox, and `bit` counts the OnChange rows from 0.
type Never(s, spawn)         = Sent(s.kind == Kind.spawn && spawn)
type Always(s, spawn)        = Sent(s.kind == Kind.spawn ? spawn : s.kind == Kind.sync)
type OnChange(s, spawn, bit) = Sent(s.kind == Kind.spawn ? spawn : s.mask >> bit & 1 != 0)

struct Sent(is) = value @omit { if is { value Compact } }

struct Sending(k, m, p) {
    let kind Kind = k
    let mask u64  = m
    let path Text = p   // empty if it is not known
    let name Text = slice(p, lastindex(p, "/") + 1, len(p))
}

// ---- Messages

type Text = cstring

enum Kind u4 { rpc, simplify_path, confirm_path, raw, spawn, despawn, sync, delta, auth, add_peer, del_peer }

const System = 7   // the command of the last three kinds, and of a relay
const Relay  = 3

// Each peer numbers its own paths and nodes, and one connection carries those of several peers.
// So a table's first key is a peer: its id, or 0 for the connection's own client.
table Paths     [i32, u32]Text      @connection
table Checksums [i32, Text]Checksum @connection

struct Game<Methods, Scenes, Properties> {
    _outer u3 @write(present(relay) ? System : command(kind))
    _      u1
    if _outer == System {
        _       u4
        _system u8 @write(present(relay) ? Relay : u8(kind) - u8(Kind.auth))
        check _system <= Relay
        if _system == Relay {
            relay  i32   // from the server, the origin. To it, the destination: 0 is everyone, and -n everyone but n
            _inner u3 @write(command(kind))
            _      u1
            check _inner != System
        }
    }
    let _command = _inner ?? _outer
    if _command == 6 { _delta bool @write(kind == Kind.delta); _ u3 } else if _command != 0 && _command != System { _ u4 }

    let _peer i32 = ($from ?? server) == server ? relay ?? 1 : 0
    if _peer != 0 || present($connect) { let from_peer i32 = _peer != 0 ? _peer : i32($connect) }
    let kind Kind = Kind(_command == System ? u8(Kind.auth) + _system : _command + u8(_delta ?? false))

    switch kind {
    case rpc:
        _width      u2   @write(!present(path_id) || (wide ?? false) || path_id > 0xffff ? 2 : path_id > 0xff ? 1 : 0)
        _longMethod bool @write(method_id > 0xff)
        _bare       bool @write(bare ?? false)
        check _width < 3
        if _width == 2 { _target peek<u32> @write(present(path_id) ? 0 : 1 << 31) }
        let _trailing = (_target ?? 0) >> 31 != 0
        let _start    = 1 + (1 << _width) + (_longMethod ? 2 : 1)
        if _trailing {
            _offset u31  = _start + size(args)
            _marked bool = true
        } else {
            path_id uint(8 << _width)
            check path_id < 1 << 31
            if _width == 2 && path_id <= 0xffff { let wide bool = true }   // as in a broadcast that some peer needs the path for
        }
        method_id uint(_longMethod ? 16 : 8)
        if _trailing {
            args sized<Arguments(_bare)>(_offset - _start)
            path Text
        } else {
            args Arguments(_bare)
            if present(Paths[_peer, path_id]) { let path Text = Paths[_peer, path_id] }
        }
        if _bare { let bare bool = true }   // no count: the arguments are one PackedByteArray, or none
        if !present(path) {
            let unknown Text = "path"
        } else if !present(Checksums[_peer, path]) {
            let unknown Text = "checksum"
        } else {
            name Methods(Checksums[_peer, path], method_id)
        }
    case simplify_path:
        md5         Checksum
        _zero       u8 = 0
        path_id     u32
        path        Text
        _script     Methods(md5, 0)
        _configured Methods(md5, 0x8000)
        let named bool = md5 == md5("") || present(_script) || present(_configured)
        store Paths[_peer, path_id] = path
        store Checksums[_peer, path] = md5
    case confirm_path:
        valid bool
        _     u7
        if Minor < 3 { path Text } else { path_id u32 }
    case raw, auth:
        data bytes(...)
    case spawn:
        scene      u8   // 255 is the spawner's own function
        spawner_id u32
        if present(Paths[_peer, spawner_id]) { let spawner Text = Paths[_peer, spawner_id] } else { let unknown Text = "spawner" }
        net_id   u32
        _count   u32 = len(sync_ids)
        _length  u32 = len(name) + 1
        sync_ids [_count]u32
        name     string(_length - 1)
        _zero    u8 = 0
        if scene == 255     { argument sized<Compact>(u32) }
        if present(spawner) { _scene Scenes(spawner, scene, 0) }
        if (_scene.parent ?? "") != "" { let path Text = _scene.parent + "/" + name }
        let _node = path ?? label("node", _peer, net_id)
        store Nodes[_peer, net_id] = _node
        store Live[_node] = true
        _owned        Adoption(peerLabel(_peer), _node)
        _spawned      Spawned(_node, _peer, net_id, name, scene, spawner ?? "")
        synchronizers [_count]FirstState<Scenes, Properties>(_peer, sync_ids[$index], _node, spawner ?? "", scene, path ?? "")
        if more { unnamed [...]Compact }
        if present(argument) { _argument Argument(_node, argument) }
        if present(unnamed)  { _unnamed UnnamedAtSpawn(_node, unnamed) }
    case despawn:
        net_id u32
        if present(Nodes[_peer, net_id]) {
            let _node = Nodes[_peer, net_id]
            if _node != label("node", _peer, net_id) { let path Text = _node }
            _removal Removal(_node)
        } else {
            let unknown Text = "spawn"
            _orphans Orphans(_peer, net_id + 1)
        }
    case sync:
        time    u16
        entries [...]Entry<Properties>(kind, _peer, relay ?? 0, time)
    case delta:
        entries [...]Entry<Properties>(kind, _peer, 0, 0)
    case add_peer, del_peer:
        peer i32
        if kind == Kind.del_peer && peer > 1 { _removal Removal(peerLabel(peer)) }
    }
}

func command(kind) = u8(kind) >= u8(Kind.auth) ? System : min(u8(kind), 6)

struct Arguments(bare) = items {
    if bare { items [...]Value(Form.bare) } else { items [u8]Compact }
}

// An MD5, which is sent as lowercase hex digits.
type Checksum = via<[16]HexByte, bytes(16)>
struct HexByte = v { _high HexDigit @write(v >> 4); _low HexDigit @write(v & 15); let v u8 = _high << 4 | _low }
struct HexDigit = v {
    _char u8 @write(v < 10 ? '0' + v : 'a' + v - 10)
    check _char >= '0' && _char <= '9' || _char >= 'a' && _char <= 'f'
    let v u4 = _char <= '9' ? _char - '0' : _char - 'a' + 10
}

// ---- Synchronizers

table Nodes     [i32, u32]Text     @connection   // by net id: the node's entity
table SyncNodes [i32, u32]Text     @connection   // by sync id: the same
table SyncPaths [i32, u32]Text     @connection   // and the synchronizer's path, or "" if the schema does not give it
table SyncTimes [i32, u32, i32]u16 @connection   // by sync id and relay, since each receiver has its own counter

const ByPath = 1 << 31   // in a sync id: the rest is a path id

struct FirstState<Scenes, Properties>(peer, id, node, spawner, scene, nodePath) {
    let sync_id u32 = id
    if nodePath != "" { _scene Scenes(spawner, scene, $index) }
    if (_scene.synchronizer ?? "") != "" { let path Text = nodePath + "/" + _scene.synchronizer }
    store SyncNodes[peer, id] = node
    store SyncPaths[peer, id] = path ?? ""
    delete SyncTimes[peer, id]
    _early Removal(label("sync", peer, id))   // a sync is not reliable, and can overtake its spawn
    if present(path) {
        _sending Sending(Kind.spawn, 0, path)
        values   Properties(_sending)
        if bits(values) > 0 { _state State(node, values) }
    }
}

struct Entry<Properties>(kind, peer, relay, time) {
    sync_id u32
    let _path = sync_id >= ByPath ? Paths[peer, sync_id - ByPath] ?? "" : SyncPaths[peer, sync_id] ?? ""
    if _path != "" { let path Text = _path }

    // _self is the synchronizer's own entity, and _node that of the node which it belongs to, or "".
    let _self = _path != "" ? _path : label("sync", peer, sync_id)
    if sync_id >= ByPath { _above SpawnedAbove(_path) }
    let _owner = sync_id >= ByPath ? Above : SyncNodes[peer, sync_id] ?? ""
    let _node  = _owner != "" ? _owner : parent(_path)
    if _path == "" && _owner == "" { let unknown Text = sync_id >= ByPath ? "path" : "spawn" }

    if kind == Kind.delta {
        mask u64
    } else if isLate(time, SyncTimes[peer, sync_id, relay] ?? -1) {
        let late bool = true
    } else {
        store SyncTimes[peer, sync_id, relay] = time
    }

    _ahead peek<u32> @write(present(unnamed) ? 0xffffffff : 0)   // _size is not known yet on encode
    _size  u32       = size(values) + size(unnamed)
    if _path != "" {
        _sending Sending(kind, mask ?? 0, _path)
        values   Properties(_sending)
    }
    if _ahead > size(values) { unnamed sized<[...]Compact>(_size - size(values)) }

    // What comes late, or after its node has gone, is ignored by the receiver.
    if !present(late) && (Live[_owner != "" ? _owner : _self] ?? true) {
        if bits(values) > 0 { _state State(_node, values) }
        if present(unnamed) {
            if present(unknown) { store Live[_self] = true }
            _owned   Adoption(present(unknown) ? peerLabel(peer) : _owner, _self)
            _unnamed Unnamed(_self, kind, mask ?? 0, unnamed, _owner, unknown ?? "")
        }
    }
}

func isLate(time, last) = time <= last && last - time < 32767
func parent(path)       = lastindex(path, "/") < 0 ? "." : slice(path, 0, lastindex(path, "/"))

// Leaves in Above the nearest node above a path that was seen to spawn, or "".
table Above Text @connection
struct SpawnedAbove(path) {
    let _parent = parent(path)
    if _parent == "." {
        store Above = ""
    } else if present(Live[_parent]) {
        store Above = _parent
    } else {
        _next Nothing<SpawnedAbove(_parent)>
    }
}

// ---- The world. None of this takes any bits

type Nothing<T> = sized<T>(0)   // says so of a type that recurs

// An entity's id is its path, or a label where that is not known.
func label(what, peer, id) = what + " " + (peer == 0 ? "client" : text(peer)) + ":" + text(id)
func peerLabel(peer)       = peer > 1 ? "peer " + text(peer) : ""

struct Spawned(entity, from, number, called, index, by) @merge {
    let id     Text = entity @key @transient
    let name   Text = called
    let net_id u32  = number
    if from != 0 { let authority i32 = from }
    if by != ""  { let spawner Text = by } else { let unknown Text = "spawner" }
    let scene u8 = index
}
struct Argument(entity, v) @merge       { let id Text = entity @key @transient; let argument = v }
struct State(entity, v) @merge          { let id Text = entity @key @transient; let values = v }
struct UnnamedAtSpawn(entity, v) @merge { let id Text = entity @key @transient; let values = v }

struct Unnamed(entity, kind, mask, v, owner, missed) @merge {
    let id Text = entity @key @transient
    if owner != ""       { let node Text = owner }
    if missed != ""      { let unknown Text = missed }
    if kind == Kind.sync { let always = v } else { _bits ByBit(mask, v); let on_change = _bits }
}

// The last values of a delta, each under its bit of the mask.
struct ByBit(m, v) @merge {
    b0 Bit(m, v, 0); b1 Bit(m, v, 1); b2 Bit(m, v, 2); b3 Bit(m, v, 3)
    b4 Bit(m, v, 4); b5 Bit(m, v, 5); b6 Bit(m, v, 6); b7 Bit(m, v, 7)
    b8 Bit(m, v, 8); b9 Bit(m, v, 9); b10 Bit(m, v, 10); b11 Bit(m, v, 11)
    b12 Bit(m, v, 12); b13 Bit(m, v, 13); b14 Bit(m, v, 14); b15 Bit(m, v, 15)
    b16 Bit(m, v, 16); b17 Bit(m, v, 17); b18 Bit(m, v, 18); b19 Bit(m, v, 19)
    b20 Bit(m, v, 20); b21 Bit(m, v, 21); b22 Bit(m, v, 22); b23 Bit(m, v, 23)
    b24 Bit(m, v, 24); b25 Bit(m, v, 25); b26 Bit(m, v, 26); b27 Bit(m, v, 27)
    b28 Bit(m, v, 28); b29 Bit(m, v, 29); b30 Bit(m, v, 30); b31 Bit(m, v, 31)
    b32 Bit(m, v, 32); b33 Bit(m, v, 33); b34 Bit(m, v, 34); b35 Bit(m, v, 35)
    b36 Bit(m, v, 36); b37 Bit(m, v, 37); b38 Bit(m, v, 38); b39 Bit(m, v, 39)
    b40 Bit(m, v, 40); b41 Bit(m, v, 41); b42 Bit(m, v, 42); b43 Bit(m, v, 43)
    b44 Bit(m, v, 44); b45 Bit(m, v, 45); b46 Bit(m, v, 46); b47 Bit(m, v, 47)
    b48 Bit(m, v, 48); b49 Bit(m, v, 49); b50 Bit(m, v, 50); b51 Bit(m, v, 51)
    b52 Bit(m, v, 52); b53 Bit(m, v, 53); b54 Bit(m, v, 54); b55 Bit(m, v, 55)
    b56 Bit(m, v, 56); b57 Bit(m, v, 57); b58 Bit(m, v, 58); b59 Bit(m, v, 59)
    b60 Bit(m, v, 60); b61 Bit(m, v, 61); b62 Bit(m, v, 62); b63 Bit(m, v, 63)
}
struct Bit(mask, list, bit) = value @omit {
    let _place = len(list) - popcount(mask >> bit)
    if mask >> bit & 1 != 0 && _place >= 0 { let value = list[_place] }
}

// An entity goes when its owner does: a synchronizer with its node, and a node with the peer that spawned it.
table Live   [Text]bool      @connection
table Owners [Text]Text      @connection
table Counts [Text]u32       @connection
table Parts  [Text, u32]Text @connection

struct Adoption(owner, part) {
    if owner != "" && (Owners[part] ?? "") != owner {
        let _count = Counts[owner] ?? 0
        store Owners[part] = owner
        store Parts[owner, _count] = part
        store Counts[owner] = _count + 1
    }
}

struct Removal(id) {
    let _count = Counts[id] ?? 0
    delete $world[id]
    delete Owners[id]
    delete Counts[id]
    if present(Live[id]) { store Live[id] = false }
    if _count > 0        { _parts Nothing<Removals(id, 0, _count)>; delete Parts[id] }
}

// Halving keeps the nesting shallow.
struct Removals(owner, first, count) {
    if count > 1 {
        _low  Nothing<Removals(owner, first, count / 2)>
        _high Nothing<Removals(owner, first + count / 2, count - count / 2)>
    } else if (Owners[Parts[owner, first] ?? ""] ?? "") == owner {
        _part Nothing<Removal(Parts[owner, first])>
    }
}

// A node and then its synchronizers draw their ids from one counter, so the sync ids that follow a net id are that node's.
struct Orphans(peer, id) {
    if id < ByPath && (Live[label("sync", peer, id)] ?? false) {
        _this Removal(label("sync", peer, id))
        _next Nothing<Orphans(peer, id + 1)>
    }
}
