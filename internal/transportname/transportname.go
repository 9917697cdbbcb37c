// Package transportname lists the transports for the checker and the command line, neither of which can import their code.
package transportname

// All are the transports as a user writes them. Any integer type may stand for the u16.
var All = []string{"udp", "tcp(u16)", "enet", "enet(crc32)", "enet(zlib)", "enet(zstd)", "litenetlib", "utp"}
