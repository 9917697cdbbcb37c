// Package relay puts packets on real sockets: a [Player] sends a recording to a server on schedule,
// and a [Proxy] stands between clients and a server. It knows nothing of schemas or of files.
//
// A Player waits until a [Step] is due, and sends it from a socket for each copy of its client. A Proxy sends what it
// reads from a client on that client's own socket. Either way a datagram first passes the delayer, which applies the
// [Impairments]. A goroutine for each socket reads the replies. Every packet is counted and observed under one lock.
//
//	address.go         the guard against addresses that are not loopback
//	session.go         what both share: the lock, the counts, the observer, and the failure that ends a run
//	impair.go          loss, duplication, reordering and delay
//	proxy.go           the Proxy
//	player.go          the Player, and its UDP sockets
//	player_tcp.go      its TCP connections
//	player_dialog.go   connections that answer the server, for pktool's own replay
//	poll*.go           reading replies without goroutines, while it sends flat out
//	schedule.go        when each step is due
//	lateness.go        how late the steps were sent
package relay
