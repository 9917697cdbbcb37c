package transport

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
)

// recorder is a sink that writes down what it is given.
type recorder struct {
	events   []string // messages as "client 1 6869", losses as "lost: …", and "restart"
	messages []string
	losses   []string
	controls map[string]int
}

func (r *recorder) Message(m Message) {
	text := describe(m.FromServer, m.Channel, hex.EncodeToString(m.Payload))
	if m.Missing > 0 {
		text += fmt.Sprintf("+%d", m.Missing)
	}
	r.messages, r.events = append(r.messages, text), append(r.events, text)
}

func describe(fromServer bool, channel int, payload string) string {
	sender := "client"
	if fromServer {
		sender = "server"
	}
	return fmt.Sprintf("%s %d %s", sender, channel, payload)
}

func (r *recorder) Lost(_ bool, reason string) {
	r.losses, r.events = append(r.losses, reason), append(r.events, "lost: "+reason)
}

func (r *recorder) Control(kind string) {
	if r.controls == nil {
		r.controls = map[string]int{}
	}
	r.controls[kind]++
}

func (r *recorder) Restart() { r.events = append(r.events, "restart") }

func u16Prefix(data []byte) (uint64, int, error) {
	if len(data) < 2 {
		return 0, 0, nil
	}
	return uint64(binary.LittleEndian.Uint16(data)), 2, nil
}

func mustNew(t require.TestingT, spec string) *Transport {
	transport, err := New(spec, Options{Prefix: u16Prefix})
	require.NoError(t, err)
	return transport
}

// play runs one connection. A step is "c HEX" or "s HEX" for a packet of the client or the server, with "+N" after it for
// bytes that were not captured, "c open", or "wait DURATION".
func play(t *testing.T, spec string, steps ...string) *recorder {
	t.Helper()
	connection, sink, now := mustNew(t, spec).Connect(), new(recorder), time.Unix(1e9, 0)
	for _, step := range steps {
		who, rest, _ := strings.Cut(step, " ")
		if who == "wait" {
			d, err := time.ParseDuration(rest)
			require.NoError(t, err)
			now = now.Add(d)
			continue
		}
		packet := Packet{Time: now, Opens: rest == "open"}
		payload, missing, cut := strings.Cut(rest, "+")
		if !packet.Opens {
			packet.Payload = fixture.Unhex(t, payload)
			if cut {
				_, err := fmt.Sscan(missing, &packet.Missing)
				require.NoError(t, err)
			}
		}
		connection.Packet(&packet, who == "s", sink)
		clear(packet.Payload) // a connection may not keep it
	}
	sink.events = append(sink.events, "close")
	connection.Close(sink)
	return sink
}
