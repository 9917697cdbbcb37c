package serverport

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheLikeliestServer(t *testing.T) {
	for name, c := range map[string]struct {
		packets [][2]uint16
		want    Server
	}{
		"the client speaks first":       {[][2]uint16{{39547, 41881}, {41881, 39547}, {41881, 39547}}, Server{41881, 3}},
		"also from a fixed port":        {[][2]uint16{{27005, 27015}, {27015, 27005}}, Server{27015, 2}},
		"unless its port was given out": {[][2]uint16{{7777, 50000}, {50000, 7777}}, Server{7777, 2}},
		"clients share a server":        {[][2]uint16{{60000, 40001}, {60000, 40002}, {60000, 20000}}, Server{60000, 3}},
		"a client of several servers":   {[][2]uint16{{50000, 7777}, {50000, 27011}, {50000, 3478}}, Server{7777, 1}},
		"services come last":            {[][2]uint16{{5353, 5353}, {443, 50001}, {443, 50001}, {50000, 7777}}, Server{7777, 1}},
		"but they do come":              {[][2]uint16{{53, 2000}}, Server{53, 1}},
	} {
		var tally Tally
		for _, ports := range c.packets {
			tally.Add(ports[0], ports[1])
		}
		assert.Equal(t, c.want, tally.Servers()[0], name)
	}
}

func TestAHandshakeOutweighsTheNumbers(t *testing.T) {
	var tally Tally
	tally.Add(2000, 50000)
	tally.Accept(50000)
	assert.Equal(t, []Server{{50000, 1}}, tally.Servers())
}

func TestEveryPortAsAClient(t *testing.T) {
	var tally Tally
	for port := range uint16(60000) {
		tally.Add(65000, 62000-port)
	}
	assert.Len(t, tally.flows, maxFlows)
	assert.Equal(t, []Server{{65000, 60000}}, tally.Servers())
}
