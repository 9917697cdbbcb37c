// Minetest 5.6.1 (protocol 41), which is now called Luanti. Positions are in tenths of a node.
bits msb

protocol {
    port      30000
    transport Datagram
    root      Message
}

struct Message = m { if $from == client { m ToServer } else { m ToClient } }

// ---- Transport

struct Datagram { magic u32 = 0x4f457403; peer u16; channel u8; packet Packet(channel) }

union Packet(channel) u8 { control Control; whole Whole(channel); part Part(channel); reliable Reliable(channel) }
union Control u8         { ack u16; set_peer u16; ping; disconnect }

struct Whole(channel) = message { message Message @deliver(channel: channel) }

struct Part(channel) {
    group u16; count u16; index u16
    data bytes(...) @deliver(as: Message, channel: channel, join: group, index: index, count: count)
}

// Any other packet may be wrapped in this, to be sent until it is acknowledged.
struct Reliable(channel) {
    seq    u16
    packet Packet(channel) @deliver(channel: channel, order: seq, first: 65500)
}

// ---- Values

type Text     = string(u16)
type LongText = string(u32)
type WideText = string(u16, utf16)

struct Bool = v { _ u7; v bool }
struct XY<T>  { x T; y T }
struct XYZ<T> { x T; y T; z T }

type Vector     = XYZ<f32>
type Cell       = XYZ<i16>   // a node, or a block of 16 by 16 by 16 of them
type Hundredths = scaled<i32>(0.01)

struct Group { name Text; rating i16 }

// ---- From the client

union ToServer u16 {
    connect
    init             Init        = 0x02
    language         Text        = 0x11
    player           Player      = 0x23
    got_blocks       [u8]Cell    = 0x24
    deleted_blocks   [u8]Cell    = 0x25
    inventory_action string(...) = 0x31
    chat             WideText    = 0x32
    damage           u16         = 0x35
    wield            u16         = 0x37
    respawn                      = 0x38
    interact         Interact    = 0x39
    form             FormReply   = 0x3c
    request_media    [u16]Text   = 0x40
    ready            Ready       = 0x43
    register         Register    = 0x50
    srp_a            SrpA        = 0x51
    srp_proof        bytes(u16)  = 0x52
    other            bytes(...)  = default
}

struct Init      { map_format u8; compression u16; min_protocol u16; max_protocol u16; name Text; store Login = name }
struct Ready     { major u8; minor u8; patch u8; _ u8; version Text; if more { form_version u16 } }
struct Register  { salt bytes(u16); verifier bytes(u16); no_password Bool }
struct SrpA      { a bytes(u16); based_on u8 }
struct FormReply { name Text; fields [u16]FormField }
struct FormField { name Text; value LongText }
struct Interact  { action Action; slot u16; target sized<Target>(u32); player Player }
struct Face      { under Cell; above Cell }

enum Action u8 @open { start_digging, stop_digging, dug, place, use, activate }
union Target u16 { nothing; node Face; object u16 }

// The server does not send a player's own movement back, so the world takes it from here.
struct Player {
    object Object(Own ?? 0, reported)
    pitch Hundredths; yaw Hundredths; keys u32; fov scaled<u8>(1.0 / 80); view_range u8
    if more { newer bytes(...) }
}

// ---- From the server

union ToClient u16 {
    hello          Hello            = 0x02
    accept         Accept           = 0x03
    deny           Deny             = 0x0a
    block          Block            = 0x20
    add_node       AddNode          = 0x21
    remove_node    Cell             = 0x22
    inventory      string(...)      = 0x27
    time           Time             = 0x29
    restrictions   Restrictions     = 0x2a
    chat           Chat             = 0x2f
    objects        Objects          = 0x31
    updates        [...]Update      = 0x32
    health         Health           = 0x33
    teleport       Teleport         = 0x34
    media          Media            = 0x38
    node_types     zlib<Nodes>(u32) = 0x3a
    media_list     MediaList        = 0x3c
    item_types     zlib<Items>(u32) = 0x3d
    privileges     [u16]Text        = 0x41
    inventory_form LongText         = 0x42
    form           Form             = 0x44
    physics        [...]f32         = 0x45
    hud_add        Hud              = 0x49
    hud_remove     u32              = 0x4a
    hud_change     HudChange        = 0x4b
    hud_flags      HudFlags         = 0x4c
    breath         u16              = 0x4e
    players        Players          = 0x56
    srp_challenge  SrpChallenge     = 0x60
    form_prefix    Text             = 0x61
    other          bytes(...)       = default
}

struct Hello        { map_format u8; compression u16; protocol u16; auth_methods u32; name Text }
struct SrpChallenge { salt bytes(u16); b bytes(u16) }
struct Accept       { position Vector; seed u64; send_interval f32; sudo_methods u32 }
struct Deny         { reason u8; if more { text Text }; if more { reconnect Bool } }
struct Restrictions { flags u64; node_range u32 }
struct Time         { of_day u16; speed f32 }
struct Chat         { version u8; kind ChatKind; sender WideText; text WideText; time u64 }
struct Health       { hp u16; if more { flash Bool } }
struct Teleport     { position Vector; pitch f32; yaw f32 }
struct Form         { spec LongText; name Text }
struct HudFlags     { flags u32; mask u32 }

enum ChatKind u8 @open { raw, normal, announcement, system }
union Players u8 { all [u16]Text; joined [u16]Text; left [u16]Text }

struct MediaList { files [u16]MediaName; servers Text }
struct MediaName { name Text; sha1 Text }
struct Media     { bunches u16; bunch u16; files [u32]MediaFile }
struct MediaFile { name Text; data bytes(u32) }

struct Hud {
    id u32; kind u8; position XY<f32>; name Text; scale XY<f32>; text Text; number u32; item u32; direction u32
    alignment XY<f32>; offset XY<f32>; world_position Vector; size XY<i32>
    if more { z_index i16; text2 Text; style u32 }
}
struct HudChange { id u32; to HudValue }
union HudValue u8 {
    position XY<f32>; name Text; scale XY<f32>; text Text; number u32; item u32; direction u32
    alignment XY<f32>; offset XY<f32>; world_position Vector; size XY<i32>; z_index i32; text2 Text; style u32
    other bytes(...) = default
}

// ---- The map

struct AddNode { at Cell; node u16; param1 u8; param2 u8; keep_metadata Bool }
struct Block   { at Cell; content zstd<Content>(... - 1); version u8 }
struct Content {
    flags u8; lighting u16; _widths u16 = 0x0202
    nodes [4096]u16; param1 bytes(4096); param2 bytes(4096); metadata bytes(...)
}

struct Nodes    { version u8; _count u16 = len(types); types sized<[_count]NodeType>(u32) }
struct NodeType { id u16; is sized<Node>(u16) }
struct Node     { version u8; name Text; groups [u16]Group; rest bytes(...) }
struct Items    { version u8; types [u16]sized<Item>(u16); aliases [u16]Alias }
struct Item     { version u8; kind u8; name Text; description Text; rest bytes(...) }
struct Alias    { name Text; of Text }

// ---- Objects: players, mobs and dropped items

table Login Text      @connection   // the name of this connection's player
table Own   u16       @connection   // and the id of that player's object
table Gone  [u16]bool @connection

struct Objects { removed [u16]Removal; added [u16]Addition }
struct Removal = id { id u16; store Gone[id] = true; delete $world[id] }
struct Addition { id u16; delete Gone[id]; kind u8; state sized<FirstState(id)>(u32) }
struct FirstState(id) {
    version  u8
    object   Object(id, added)
    commands [u8]sized<Object(id, commanded)>(u32)
}
struct Update { id u16; object sized<Object(id, commanded)>(u16) }

enum Source u2 { added, commanded, reported }   // the last is the client's own
enum Command u8 @open {
    set_properties, move, set_texture, set_sprite, set_hp, set_armor, animate, set_bone, attach, set_physics,
    add_child = 11, set_animation_speed
}

// Whatever is said about an object is this one struct, so that `pktool world` merges it all in one place.
struct Object(number, source) @merge {
    // Moves are not reliable, and one that comes late must not bring a removed object back.
    if number != 0 && !(Gone[number] ?? false) { let id u16 = number @key }
    switch source {
    case added:
        name Text; is_player Bool; _id u16 = number; position Vector; rotation Vector; hp u16
        if is_player && name == (Login ?? "") { store Own = number }
    case reported:
        position XYZ<Hundredths>; velocity XYZ<Hundredths>
    case commanded:
        command Command
        switch command {
        case set_properties: properties Properties
        case move:
            position Vector; velocity Vector; acceleration Vector; rotation Vector
            interpolate Bool; stops Bool; interval f32
        case set_texture:         texture_modifier Text
        case set_sprite:          sprite Sprite
        case set_hp:              hp u16
        case set_armor:           armor [u16]Group
        case animate:             animation Animation
        case set_bone:            bone Bone
        case attach:              attachment Attachment
        case set_physics:         physics Physics
        case add_child:           child u16; child_kind u8
        case set_animation_speed: animation_speed f32
        default:
        }
        if more { rest bytes(...) }   // all of an unknown command, or what a later version adds
    }
}

struct Sprite     { first XY<i16>; frames u16; frame_time f32; by_view Bool }
struct Animation  { first f32; last f32; speed f32; blend f32; once Bool }
struct Bone       { name Text; position Vector; rotation Vector }
struct Attachment { parent u16; bone Text; position Vector; rotation Vector; visible Bool }
struct Physics    { speed f32; jump f32; gravity f32; no_sneak Bool; no_sneak_glitch Bool; old_move Bool }
struct Box        { min Vector; max Vector }

struct Properties {
    version u8; max_hp u16; physical Bool; _ f32; collision_box Box; selection_box Box; pointable u8
    visual Text; size Vector; textures [u16]Text; sprite_grid XY<i16>; first_sprite XY<i16>
    visible Bool; footsteps Bool; spin f32; mesh Text; colors [u16]u32; hits_objects Bool; step_height f32
    faces_movement Bool; facing_offset f32; backface_culling Bool
    nametag Text; nametag_color u32; max_turn f32; info Text; wielded Text; glow i8
    max_breath u16; eye_height f32; zoom_fov f32; texture_alpha Bool
    if more { damage_modifier Text; shaded Bool; on_minimap Bool; nametag_background u32 }
}
