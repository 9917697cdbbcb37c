// The game in godot4.pcap: a chat, a test bench for Variants, and players, bullets and drops.
import godot4

protocol {
    port      24566
    transport enet
    root      Message
}

type Message = godot4.Game<Methods, Scenes, Properties>

// Each script's @rpc methods, sorted by code point.
const Chat   = ["Typing", "_mute", "emote", "say", "voice", "whisper"]
const Lab    = ["blob", "four", "lossy", "one", "reset"]
const Player = ["hit", "shoot"]

struct Methods(checksum, id) = name @omit {
    if checksum == md5(Chat) {
        name godot4.Listed(Chat, id)
    } else if checksum == md5(Player) {
        name godot4.Listed(Player, id)
    } else if checksum == md5("configured", Lab) {   // the methods of rpc_config() come first, and count from 0x8000
        if id == 0x8000 { let name = "configured" } else { name godot4.Listed(Lab, id) }
    }
}

struct Scenes(spawner, scene, place) {
    let parent       = spawner == "Arena/Spawner" ? "Arena/World" : spawner == "Arena/DropSpawner" ? "Arena/Drops" : ""
    let synchronizer = spawner == "Arena/Spawner" && scene == 0 ? "ServerSync" : "Sync"
}

struct Properties(s) @merge {
    if s.path == "Arena/Match/Sync" {
        clock  godot4.Always(s, false)
        phase  godot4.OnChange(s, false, 0)
        scores godot4.OnChange(s, false, 1)
    } else if s.name == "ServerSync" {
        pos       godot4.Always(s, true)
        nickname  godot4.Never(s, true)
        yaw       godot4.Always(s, false)
        grounded  godot4.Always(s, false)
        health    godot4.OnChange(s, true, 0)
        inventory godot4.OnChange(s, false, 1)
        tint      godot4.OnChange(s, true, 2)
    } else if s.name == "InputSync" {
        move   godot4.Always(s, false)
        firing godot4.Always(s, false)
        weapon godot4.OnChange(s, false, 0)
    } else if s.name == "Sync" {   // of a bullet or a drop
        pos godot4.Always(s, true)
        ttl godot4.Never(s, true)
    }
}
