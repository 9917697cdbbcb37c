// Package lib lists the built-in libraries, which a schema imports by name.
//
// Each library is a folder of .pks files, which it embeds. What the language cannot say is declared there as a native,
// and is read and written by the Go code beside them. Their tests share internal/libtest.
package lib

import (
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/lib/godot"
	"github.com/pktool/pktool/schema/lib/godot4"
	"github.com/pktool/pktool/schema/lib/mirror"
	"github.com/pktool/pktool/schema/lib/purrnet"
	"github.com/pktool/pktool/schema/lib/replecs"
	"github.com/pktool/pktool/schema/lib/transports"
	"github.com/pktool/pktool/schema/lib/unity"
	"github.com/pktool/pktool/schema/lib/unreal"
)

// Library is the types of one engine or transport.
type Library struct {
	Name    string
	Summary string // one line, with the versions that it covers
	Source  string // in the schema language
	Natives []codec.Native
}

// All returns the built-in libraries in order of name.
func All() []Library {
	return []Library{
		{"godot", "Godot 3 (3.2.3): Variants and high-level multiplayer over ENet", godot.Source(), godot.Natives()},
		{"godot4", "Godot 4 (4.6.3): Variants, calls, spawners and synchronizers over ENet", godot4.Source(), nil},
		{"kcp", "transport: KCP, as ikcp.c sends it", transports.KCP, nil},
		{"kcp2k", "transport: kcp2k 1.41, Mirror's default", transports.KCP2K, nil},
		{
			"mirror", "Mirror 96.11.0 for Unity: messages, calls, SyncVars, collections and transforms, over kcp2k",
			mirror.Source(), nil,
		},
		{"photon", "transport: Photon's reliable UDP", transports.Photon, nil},
		{
			"purrnet", "PurrNet 1.18.1 for Unity: packed types, deltas and RPCs, over LiteNetLib",
			purrnet.Source(), purrnet.Natives(),
		},
		{"raknet", "transport: RakNet 4", transports.RakNet, nil},
		{"replecs", "Replecs 0.3.1 for Roblox: the four packet kinds, serdes and variants", replecs.Source(), replecs.Natives()},
		{"unity", "Unity Netcode for GameObjects 2.x, client-server, over Unity Transport 2.x", unity.Source(), unity.Natives()},
		{
			"unreal", "Unreal Engine 4 and 5, classic replication: NetSerialize types, handshakes, packets and bunches",
			unreal.Source(), unreal.Natives(),
		},
		{"websocket", "transport: WebSocket (RFC 6455), without TLS or compression", transports.WebSocket, nil},
	}
}
