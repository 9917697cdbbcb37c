package codec_test

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/codec"
)

// forwarding stores some 200 nodes with each message: those that it carries, or else those of the message before.
const forwarding = `
table Sent [u32]World
struct Unit { id u8; a u8; b u8; c u8; d u8; e u8; f u8; g u8; h u8; i u8; j u8 }
struct World { units [u8]Unit }
struct M {
    seq u32; whole u8
    if whole == 1 { world World; store Sent[seq] = world } else { store Sent[seq] = Sent[seq - 1] }
}`

// forwarder returns a function that decodes the next message, once the tables are full.
func forwarder(t testing.TB, limit int) func() {
	r := newRig(t, forwarding)
	r.ctx.Tables = &codec.Tables{Limit: limit}
	payload := append([]byte{0, 0, 0, 0, 1, 17}, make([]byte, 17*11)...)
	require.Nil(t, r.decoder.Decode(&r.value, r.root, payload, &r.ctx))
	payload = make([]byte, 5)
	next := func() {
		binary.LittleEndian.PutUint32(payload, binary.LittleEndian.Uint32(payload)+1)
		if err := r.decoder.Decode(&r.value, r.root, payload, &r.ctx); err != nil {
			t.Fatal(err)
		}
	}
	for range limit / 4096 {
		next()
	}
	return next
}

func TestFullTablesAllocateNothing(t *testing.T) {
	require.Zero(t, testing.AllocsPerRun(1000, forwarder(t, 1<<20)))
}

func BenchmarkLookupStoreAndEvict(b *testing.B) {
	next := forwarder(b, codec.DefaultTableSize)
	b.ReportAllocs()
	for b.Loop() {
		next()
	}
}
