// Package transport turns the packets of one connection into the messages that the game sent, and messages back into packets.
//
// # Reading
//
// [New] returns a transport whose reader is in Go, and [Declared] one that is written in the schema language: a game's own,
// or the built-in KCP, kcp2k, RakNet, Photon or WebSocket. Either makes a [Connection] for each pair of addresses.
//
// A reader in Go splits a [Packet] into chunks. A reliable chunk waits in its channel's sequencer until its turn, a fragment
// then waits for the rest of its message, and each whole [Message] goes to the caller's [Sink].
// A declared one decodes the packet as a layer: a type whose @deliver fields are its pieces. Each piece goes through the
// options that it has, in the order once, join, order, newest, until, and is then a message or another layer.
//
// All that waits is charged to one pool, which bounds the memory of a capture. Times are the capture's, never the clock's.
//
// A sequence number is what a header holds, and wraps. A position is the same count, unwrapped to 64 bits.
//
//	transport.go     the interfaces, and New
//	table.go         a row for each built-in transport
//	spec.go          a transport as a user writes it, such as "enet(crc32)"
//	guess*.go        which transport a capture looks like
//
//	chunk.go         bytes of a packet, which a snapshot length may have cut short
//	side.go          one direction of a connection: its sink, its clock and its unfinished messages
//	channel.go       the numbered channels of ENet and LiteNetLib
//	history.go       which positions were seen
//	sequencer.go     the reorder buffer of a reliable channel
//	fragments.go     joining fragments
//	stream.go        cutting a byte stream at its length prefixes
//	pool.go          the bound on what all connections hold
//
//	udp.go, tcp.go, enet*.go, litenetlib*.go, utp*.go (Unity Transport)
//	                 NAME.go reads, NAME_peer.go sends, and NAME_wire.go, if there is one, has the layout of the packets
//	declared*.go     the reader of all declared transports
//	kcp*.go          what kcp2k's peer and the guesser need of KCP; the readers are in schema/lib/transports
//
// # Sending
//
// [NewPeers] makes a [Peer] for either end of a live connection. Where the transport has its own handshake and acks over
// UDP, the peer is a link. The link's dialect cuts a message into packets, and its outbox sends them as the window allows, and
// the reliable ones again until they are acknowledged. The dialect acknowledges what arrives, and passes it to the transport's
// reader, which yields the messages. ENet's and LiteNetLib's have parsed the datagram by then, so they bypass its Packet method.
//
//	peer.go                  the interface, and NewPeers
//	peer_plain.go            bare UDP and TCP
//	peer_link.go             the states and timeouts of a connection, and the dialect interface
//	peer_outbox.go           the send window, and resending
//	peer_receive_window.go   which packets to acknowledge
//	peer_conversation.go     both ends against each other, for writing a capture
//
// # Adding a built-in transport
//
// Each needs a [Row] in table.go. One in the schema language sets Declared, and needs NAME.pks in schema/lib/transports,
// embedded in transports.go there and listed in schema/lib/lib.go. One in Go sets reader, and needs a [Connection] in NAME.go.
// Either may add candidates, in guess_evidence.go, and over UDP a peer, which is a dialect in NAME_peer.go.
package transport
