package tui

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/decode"
)

// millionPackets writes the demo's packets over and over.
func millionPackets(b *testing.B) string {
	sample, err := os.Open(samples + "demo.pcapng")
	require.NoError(b, err)
	defer sample.Close()
	reader, err := captures.NewReader(sample)
	require.NoError(b, err)
	var packets []captures.Packet
	for {
		var p captures.Packet
		err := reader.Next(&p)
		if errors.Is(err, io.EOF) {
			break
		}
		p.Payload = append([]byte(nil), p.Payload...)
		packets = append(packets, p)
	}
	file, err := os.Create(filepath.Join(b.TempDir(), "million.pcapng"))
	require.NoError(b, err)
	defer file.Close()
	writer := captures.NewWriter(file)
	for i := range 1_000_000 {
		_ = writer.Write(&packets[i%len(packets)]) // Flush reports a failure
	}
	require.NoError(b, writer.Flush())
	return file.Name()
}

// BenchmarkMillion opens 1,000,000 packets, goes to the last, and presses a key over and over while they are filtered.
func BenchmarkMillion(b *testing.B) {
	path := millionPackets(b)
	var first, last, slowest time.Duration
	for b.Loop() {
		began := time.Now()
		s := start(b, samples+"demo.pks", decode.Input{Name: path})
		s.width, s.height = 160, 48
		s.until(func() bool { return s.shown != nil }).View()
		first += time.Since(began)
		s.Update(keyNamed("G"))
		s.until(func() bool { return s.shown.Frame == 1_000_000 })
		last += time.Since(began)
		require.NoError(b, s.setFilter("body.snapshot.entities.health < 100"))
		for s.filter.scan.Busy() {
			pressed := time.Now()
			s.Update(keyNamed("j"))
			s.View()
			slowest = max(slowest, time.Since(pressed))
			time.Sleep(10 * time.Millisecond)
		}
		s.close()
	}
	b.ReportMetric(first.Seconds()*1000/float64(b.N), "ms/first-screen")
	b.ReportMetric(last.Seconds()*1000/float64(b.N), "ms/last-packet")
	b.ReportMetric(slowest.Seconds()*1000, "ms/slowest-key")
}

// BenchmarkKey steps between two messages and draws each.
func BenchmarkKey(b *testing.B) {
	s := demo(b).resize(160, 48).keys(toPlayerX)
	for i := 0; b.Loop(); i++ {
		s.Update(keyNamed("JK"[i%2:][:1]))
		s.View()
	}
}
