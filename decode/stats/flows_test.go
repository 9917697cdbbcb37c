package stats

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/decode"
)

// crowd returns a capture in which client i sends payload(i), and the server sends it back. 10,000 come each second.
func crowd(t *testing.T, clients int, protocol captures.Protocol, payload func(i int) []byte) string {
	var file bytes.Buffer
	writer, server := captures.NewWriter(&file), netip.MustParseAddrPort("192.0.2.1:7777")
	for i := range clients {
		client := netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)}), 50000)
		p := captures.Packet{Protocol: protocol, Src: client, Dst: server, Payload: payload(i)}
		p.Time = time.Unix(1e9, int64(i)*1e5)
		require.NoError(t, writer.Write(&p))
		p.Src, p.Dst = server, client
		require.NoError(t, writer.Write(&p))
	}
	require.NoError(t, writer.Flush())
	return file.String()
}

func liveHeap() int {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return int(memory.HeapAlloc)
}

// With the collector's room and the program's own pages, 34 MiB of live heap is a run of 64 MiB.
func TestManyFlowsStayWithinTheMemoryBound(t *testing.T) {
	const clients = 50000 // enough to fill the tables, and every limit on connections
	for transport, header := range map[string]string{
		"udp":        "",
		"tcp(u16)":   "\x04\x00",
		"enet":       "\x80\x00\x00\x00\x86\x00\x00\x01\x00\x04",
		"litenetlib": "\x01\x00\x00\x02",
		"utp":        "\x01 a token\x01\x00\xc0\x04\x00\x00\x00",
	} {
		protocol := captures.UDP
		if transport == "tcp(u16)" {
			protocol = captures.TCP
		}
		capture := crowd(t, clients, protocol, func(i int) []byte {
			return binary.LittleEndian.AppendUint32([]byte(header), uint32(i))
		})
		s := parse(t, "protocol { port 7777; transport "+transport+"; root M }\n"+
			"table T [u32]u32\nstruct M { id u32; store T[id] = id }")
		before, held, collector := liveHeap(), 0, New(s.Schema)
		require.NoError(t, open(t, s, "in.pcapng", capture, false).Each(func(r *decode.Result) error {
			collector.Add(r)
			if collector.traffic.all.messages == 2*clients {
				held = liveHeap() - before
			}
			return nil
		}))
		assert.Positive(t, held, transport)
		assert.Less(t, held, 34<<20, transport)
	}
}

func TestABudgetForOneFlowIsNotJudgedByTheSharedRow(t *testing.T) {
	const clients, loud = MaxFlows, MaxFlows - 9
	r := report(t, parse(t, "type Root = bytes(...)"), "in.pcapng", crowd(t, clients, captures.UDP, func(i int) []byte {
		if i == loud {
			return make([]byte, 300)
		}
		return []byte{1}
	}))
	require.Greater(t, r.Flows[MaxFlows].PeakBytes, int64(2000))

	for _, measure := range []string{"peak", "rate"} {
		verdict, err := r.Check(Budget{measure, 2000})
		require.NoError(t, err)
		assert.False(t, verdict.Exceeded, measure)
	}
	verdict, err := r.Check(Budget{"peak", 299})
	require.NoError(t, err)
	assert.Equal(t, "peak: 300 B/s (10.0.63.247:50000 → 192.0.2.1:7777) is over the budget of 299 B/s", verdict.String())
	_, err = r.Check(Budget{"rate", 299})
	assert.ErrorContains(t, err, "not measured one by one")
}

func TestAPathThatCountsEveryDepthIsMarked(t *testing.T) {
	s := parse(t, "struct Node { v u8; kids [u8]Node }\nstruct Root { n u8; tree Node }")
	recursive := func(r *Report) (paths []string) {
		for _, f := range r.Fields {
			if f.Recursive {
				paths = append(paths, f.Path)
			}
		}
		return slices.Sorted(slices.Values(paths))
	}
	r := report(t, s, "in.hex", "07 0101 0200")
	assert.Equal(t, []string{"tree.kids.(length)", "tree.v"}, recursive(r))
	text := strings.Join(r.Lines(100, false), "\n")
	assert.Regexp(t, `\ntree \(recursive\) +2 `, text)
	assert.Regexp(t, `\nn +1 `, text)
	assert.Contains(t, text, "A query on that path finds only the first depth.")

	assert.Equal(t, []string{"kids.(length)"}, recursive(report(t, parse(t, "struct Root { kids [u2]Root }"), "in.hex", "01")))
	assert.Empty(t, recursive(report(t, s, "in.hex", "07 0100")), "nothing was folded")

	s = parse(t, `protocol { client C; server S }
		union CM u8 { move u16 }
		union SM u8 { pong u8; nested [u8]SM }
		struct C { msgs [...]CM }
		struct S { msgs [...]SM }`)
	r = report(t, s, "in.jsonl", `{"type":"C","payload":"000700"}`+"\n"+`{"type":"S","payload":"01010009"}`)
	assert.Len(t, r.Fields, 4)
	assert.Equal(t, []string{"msgs[].(tag)", "msgs[].nested.(length)", "msgs[].pong"}, recursive(r), "but not the client's move")
}
