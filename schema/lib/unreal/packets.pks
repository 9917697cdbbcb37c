// ---- Packets

// A UDP datagram, with the data of actor channels as bytes.
struct Packet = packet { packet terminated<Datagram<Unread>(false)>(1) }

// The same, with the game's type for the whole bunches of actor channels:
// Content(channel, open, has_exports, must_be_mapped).
struct PacketOf<Content> = packet { packet terminated<Datagram<Content>(true)>(1) }

// A packet in a replay file.
struct ReplayPacket { bunches terminated<[...]BunchOf<Unread>(NetVersion, 0, 2048, false, false)>(1) }

type Unread = bitstring(...)

struct Datagram<Content>(dissect) {
    if MagicBits > 0         { magic uint(MagicBits) }
    if HandshakeVersion >= 3 { session_id u2; client_id u3 }
    handshake bool
    if handshake {
        if HandshakeVersion < 0 {
            secret_id u1
            timestamp f32
            cookie    bytes(20)
        } else if HandshakeVersion == 0 {
            restart   bool
            secret_id u1
            timestamp f64
            cookie    bytes(20)
        } else {
            restart     bool
            min_version u8
            version     u8
            type        HandshakeType
            count       u8
            if version >= 2             { network_version u32 }
            if version >= 4             { features u16 }
            if type != restart_request  { secret_id u1; timestamp f64; cookie bytes(20) }
            if type == restart_response { old_cookie bytes(20) }
            padding Unread
        }
    } else if NetVersion >= 8 {
        header  PacketHeader
        bunches terminated<[...]BunchOf<Content>(NetVersion, MaxSequence, MaxPacket, ControlMessages, dissect)>(1)
    } else {
        packet_id Int(16384)
        bunches   terminated<[...]OldEntry>(1)
        let is_ack = present(bunches[0].ack)
    }
}

enum HandshakeType u8 @open { initial, challenge, response, ack, restart_request, restart_response }

struct PacketHeader {
    _words    u4 = len(history) - 1
    acked_seq u14
    seq       u14
    check _words < 8
    history [_words + 1]u32   // bit i says whether packet acked_seq - i arrived
    if NetVersion > 14 {
        _has_info  bool = present(jitter_ms)
        jitter_ms  When<u10>(_has_info)
        frame_time When<optional<u8>>(_has_info)
    } else {
        frame_time   optional<u8>
        receive_rate u8
    }
}

// ---- Bunches

// The live form for net versions 8 to 35, in packets of 1024 bytes, with its data as bytes.
type Bunch = BunchOf<Unread>(30, 1024, 1024, false, false)

// A maxSequence of 0 means that none is sent. control and dissect say which whole bunches to look into.
struct BunchOf<Content>(nv, maxSequence, maxPacket, control, dissect) {
    _control        bool = open || close
    open            Flag(_control)
    close           Flag(_control)
    close_reason    When<Int(15)>(close)   // destroyed, dormancy, level unloaded, relevancy, tear-off
    paused          bool
    reliable        bool
    channel         IntPacked
    has_exports     bool
    must_be_mapped  bool
    partial         bool
    sequence        When<Int(max(maxSequence, 2))>(reliable && maxSequence > 0)
    partial_initial Flag(partial)
    if nv >= 36 { partial_custom Flag(partial) }
    partial_final Flag(partial)
    name          When<NameAt(nv)>(reliable || open)
    if control && channel == 0 && !partial && !has_exports && !must_be_mapped {
        bits     Int(8 * maxPacket)                    = bits(messages)
        messages sized_bits<[...]ControlMessage>(bits) @recover
    } else if dissect && channel != 0 && !partial {
        bits    Int(8 * maxPacket) = bits(content)
        content sized_bits<Content(channel, open, has_exports, must_be_mapped)>(bits) @recover
    } else {
        bits Int(8 * maxPacket)
        data Bits(bits)
    }
}

// Before net version 8. The layout of an ack is not known, so it takes the rest of the packet.
struct OldEntry {
    _is_ack bool = present(ack)
    if _is_ack {
        ack Unread
    } else {
        _control bool = open || close
        open     Flag(_control)
        close    Flag(_control)
        if close {
            if NetVersion < 7 { dormant bool } else { close_reason Int(15) }
        }
        paused   bool
        reliable bool
        if NetVersion < 3 { channel Int(10240) } else { channel IntPacked }
        has_exports    bool
        must_be_mapped bool
        partial        bool
        if reliable { sequence Int(MaxSequence) }
        if partial  { partial_initial bool; partial_final bool }
        if reliable || open {
            if NetVersion < 6 { channel_type Int(8) } else { name Name }   // 1 control, 2 actor, 4 voice
        }
        if ControlMessages && channel == 0 && !partial && !has_exports && !must_be_mapped {
            bits     Int(8 * MaxPacket)                    = bits(messages)
            messages sized_bits<[...]ControlMessage>(bits) @recover
        } else {
            bits Int(8 * MaxPacket)
            data Bits(bits)
        }
    }
}

// ---- The control channel

enum ControlType u8 @open { Hello, Welcome, Upgrade, Challenge, Netspeed, Login, Failure, Join = 9 }

struct ControlMessage {
    type ControlType
    switch type {
    case Hello:
        little_endian   u8
        network_version u32
        token           String
        if NetVersion >= 28 {
            if more { features Unread }
        }
    case Welcome:   map String; game_mode String; redirect String
    case Upgrade:   network_version u32
    case Challenge: challenge String
    case Netspeed:  rate i32
    case Login:     response String; url String; player PlayerId; platform String
    case Failure:   reason String
    case Join:
    default: rest Unread   // its length is not known, so later messages are in here too
    }
}

struct PlayerId {
    packed bool
    empty  bool
    flag   bool
    type   u5
    if type != 0 && !(packed && empty) {
        if type == 31 { type_name String }
        if packed     { id bytes(u8) } else { text String }
    }
}

// ---- Actor channels

// What a bunch of an actor channel holds. A player controller's opening bunch has a player index,
// and only its class tells: Controller(actor) is a game's type for that byte, or for nothing.
struct ActorContentOf<Controller>(channel, open, has_exports, must_be_mapped) {
    if has_exports {
        _field_names bool = false   // exports of field names are not covered
        exports      [i32]NetGuidExport
        check len(exports) <= 2048
    }
    if must_be_mapped { mapped [u16]NetGuid }
    if open {
        actor        Actor
        player_index Controller(actor)
    }
    blocks [...]ContentBlock
}

type ActorContent(channel, open, has_exports, must_be_mapped) = ActorContentOf<When<u8>(false)>(channel, open, has_exports, must_be_mapped)

struct Actor {
    object Object
    if object.guid != 0 && object.guid % 2 == 0 {
        archetype Object
        if NetVersion >= 5 { level Object }
        location optional<SpawnVector>
        rotation optional<RotatorShort>
        scale    optional<SpawnVector>
        velocity optional<SpawnVector>
    }
}

struct SpawnVector {
    if NetVersion >= 13   { _quantized bool = present(quantized) }
    if _quantized ?? true { quantized NetQuantize10 } else { exact Vector }
}

struct ContentBlock {
    has_properties bool
    is_actor       bool
    if !is_actor {
        subobject    Object
        stably_named bool
        if !stably_named {
            if NetVersion >= 30 { _destroy bool = present(destroy_flags) }
            if _destroy ?? false {
                destroy_flags u8
            } else {
                class Object   // null means that the subobject is deleted
                if class.guid != 0 && NetVersion >= 18 {
                    _actor_is_outer bool = !present(outer)
                    if !_actor_is_outer { outer Object }
                }
            }
        }
    }
    if !present(destroy_flags) && (class.guid ?? 1) != 0 { payload bitstring(IntPacked) }
}

// An RPC or a fast array in a payload, for a class with that many such fields.
struct Field<T>(count) {
    index Int(max(2, count))
    value sized_bits<T(index)>(IntPacked)
}
