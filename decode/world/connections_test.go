package world

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

func TestConnections(t *testing.T) {
	g := newGame(t, unit+"struct Root { units [u8]Unit }")
	set, root, server := NewConnections(g.schema.Schema), g.schema.Protocol.Server, netip.MustParseAddrPort("10.0.0.1:7777")
	decoder := g.schema.Codec.NewDecoder(codec.Limits{})
	add := func(number int, port uint16, payload ...byte) {
		r := &decode.Result{Type: root, Value: &codec.Value{}}
		r.Connection, r.From, r.Payload = number, types.Server, payload
		r.Src, r.Dst = server, netip.AddrPortFrom(server.Addr().Next(), port)
		require.Nil(t, decoder.Decode(r.Value, root, payload, nil))
		set.Add(r)
	}
	add(1, 1, 1, 7, 100)
	add(2, 1, 1, 8, 100)
	require.Len(t, set.List(), 1, "a restart replaces the world")
	assert.Equal(t, []string{"8"}, set.List()[0].IDs())
	assert.Equal(t, "10.0.0.2:1", set.List()[0].Ends[0].String())

	for stray := range 3 * decode.MaxConnections {
		add(3+stray, uint16(2+stray), 0)
	}
	assert.LessOrEqual(t, len(set.List()), 2*decode.MaxConnections, "connections without entities are forgotten")
	assert.Equal(t, []string{"8"}, set.List()[0].IDs())
	assert.Zero(t, set.List()[0].Forgotten)

	for other := range 3 * maxWorlds {
		add(1e6+other, uint16(2+other), 1, 9, 100)
	}
	assert.LessOrEqual(t, len(set.List()), maxWorlds)
	assert.Positive(t, set.byNumber[1e6+3*maxWorlds-1].Forgotten)
}
