// Package transports holds the built-in transports that are written in the schema language.
package transports

import _ "embed" // for the sources

// The source of each transport.
var (
	//go:embed kcp.pks
	KCP string
	//go:embed kcp2k.pks
	KCP2K string
	//go:embed photon.pks
	Photon string
	//go:embed raknet.pks
	RakNet string
	//go:embed websocket.pks
	WebSocket string
)
