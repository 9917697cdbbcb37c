// Package captures turns capture files into UDP datagrams and TCP streams, and
// datagrams into capture files. It knows nothing of schemas.
//
// [Reader.Next] takes a frame from the file, and strips its headers one by one: the link layer, IP, any tunnels, and UDP
// or TCP. A whole datagram is returned at once, without being copied. IP fragments and early TCP segments wait in a
// bounded pool until their gap is filled or times out. What cannot be read is returned as a [Damage], and reading goes on.
//
// The files, in the order in which a frame meets them:
//
//	reader.go            the Reader and its loop
//	input.go             decompression and buffering
//	pcap.go, pcapng.go   the file formats, which give frames
//	fastpath.go          a short cut for a whole UDP datagram in IPv4, which nearly every frame is
//	link.go              Ethernet, Linux cooked, loopback, Wi-Fi and the other link layers
//	ip.go                IPv4, IPv6 and UDP
//	fragments.go         joining IP fragments
//	tunnel.go            VXLAN, Geneve, GRE and IP in IP
//	tcp.go               putting TCP segments in order
//	pool.go              the bound on what waits behind gaps
//	census.go            counts of what was read and skipped
//	packet.go            the Packet that comes out
//	writer*.go           the Writer, which makes pcapng of packets
package captures
