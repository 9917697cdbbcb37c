// Package packetenv names the environment variables through which `pktool fuzz --go` learns what fuzztest's Packet
// gave a reader, and has it give that packet again.
package packetenv

const (
	// File names a file into which Packet writes each packet, in place of the one before.
	File = "PKTOOL_FUZZ_PACKET_FILE"
	// Verbatim is set to make Packet return bytes that decode as they are, and the plainest packet for others.
	Verbatim = "PKTOOL_FUZZ_VERBATIM"
)
