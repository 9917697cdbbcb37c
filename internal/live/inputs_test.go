package live

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The rest of this package is tested through the commands, by the scripts in cmd/pktool/testdata/network.

func TestServerPort(t *testing.T) {
	for want, packets := range map[uint16][][2]uint16{
		55856: {{54004, 55856}, {55856, 54004}},
		27015: {{27005, 27015}, {27015, 27005}},
		7777:  {{7777, 50000}, {50000, 7777}},
		60000: {{60000, 40001}, {60000, 40002}, {40003, 53}},
	} {
		seen := sample{ports: map[uint16]*portUse{}}
		for _, ports := range packets {
			seen.add(ports[0], ports[1])
		}
		assert.Equal(t, want, seen.serverPort())
	}
}
