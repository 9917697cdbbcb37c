// Package transport turns the packets of one connection into the messages that the game sent, and messages back into packets.
//
// # Reading
//
// [New] returns a built-in transport, and [Declared] one that a schema describes. Either makes a [Connection] for each
// pair of addresses. The connection splits a [Packet] into chunks. A reliable chunk waits in its channel's sequencer until
// its turn, a fragment waits for the rest of its message, and each whole [Message] goes to the caller's [Sink].
// All that waits is charged to one pool, which bounds the memory of a capture. Times are the capture's, never the clock's.
//
// A sequence number is what a header holds, and wraps. A position is the same count, unwrapped to 64 bits.
//
//	transport.go     the interfaces, and New
//	table.go         a row for each built-in transport; a new one starts here
//	spec.go          a transport as a user writes it, such as "enet(crc32)"
//	guess*.go        which transport a capture looks like
//
//	chunk.go         bytes of a packet, which a snapshot length may have cut short
//	side.go          one direction of a connection, through which messages and losses reach the sink
//	channel.go       the numbered channels of a side
//	history.go       which positions were seen
//	sequencer.go     the reorder buffer of a reliable channel
//	fragments.go     joining fragments
//	stream.go        cutting a byte stream at its length prefixes
//	pool.go          the bound on what all connections hold
//
//	udp.go, tcp.go, enet*.go, litenetlib*.go, utp*.go, kcp*.go
//	                 the transports: NAME.go reads, NAME_wire.go has the layout of the packets, and NAME_peer.go sends
//	declared*.go     transports that a schema describes with @deliver. KCP, kcp2k, RakNet, Photon and WebSocket are read so
//
// # Sending
//
// [NewPeers] makes a [Peer] for either end of a live connection. Over a UDP transport, the peer is a link. The link's
// dialect cuts a message into packets, and its outbox sends them as the window allows, and again until they are
// acknowledged. The dialect acknowledges what arrives, and passes it to an ordinary [Connection], which yields the messages.
//
//	peer.go                  the interface, and NewPeers
//	peer_plain.go            bare UDP and TCP
//	peer_link.go             the states and timeouts of a connection, and the dialect interface
//	peer_outbox.go           the send window, and resending
//	peer_receive_window.go   which packets to acknowledge
//	peer_conversation.go     both ends against each other, for writing a capture
package transport
