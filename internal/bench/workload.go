package main

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// workload has no floor. It is a schema, and a round of messages that a capture repeats for one client after another.
type workload struct {
	name, schema string
	round        func(*schema.Schema) ([]decode.Message, error)
}

var (
	mixed = workload{"mixed", here + "/mixed.pks", mixedMessages}
	unity = workload{"unity", "captures/samples/unity.pks", unityMessages}
)

// measure prints the rate of each job, on a fifth of the packets.
func (w workload) measure(b *bench) error {
	capture, records := b.path(w.name+".pcapng"), b.path(w.name+".jsonl")
	run := func(input string, args ...string) job {
		return b.pktool(w.schema, input, append(args, "--transport", "udp")...)
	}
	json := run(capture, "decode", "-f", "jsonl")
	packets, bytes, err := w.write(capture, b.packets/5)
	if err == nil && chosen(b.jobs, "encode") {
		err = json.saveAs(records)
	}
	if err != nil {
		return err
	}
	fmt.Printf("\n%-12s %8s %11s %9s %13s  (%d bytes a packet)\n",
		w.name, "CPU s", "packets/s", "peak MiB", "payload MB/s", bytes/packets)
	for _, row := range []struct {
		name string
		job  job
	}{
		{"json", json},
		{"csv", run(capture, "decode", "-f", "csv")},
		{"count", run(capture, "decode", "--count")},
		{"stats", run(capture, "stats")},
		{"roundtrip", run(capture, "roundtrip")},
		{"encode", run(records, "encode")},
	} {
		if !chosen(b.jobs, row.name) {
			continue
		}
		least, err := b.alternate(row.job)
		if err != nil {
			return err
		}
		got := least[0]
		fmt.Printf("  %-10s %8.3f %11.0f %9d %13.0f\n",
			row.name, got.cpu.Seconds(), got.perSecond(packets), got.peak>>20, got.perSecond(bytes)/1e6)
	}
	return nil
}

// write saves at least count messages as plain UDP, and returns their number and size.
func (w workload) write(path string, count int) (packets, bytes int, err error) {
	s, err := schema.Load(w.schema, schema.Options{})
	if err != nil {
		return 0, 0, err
	}
	round, err := w.round(s)
	if err != nil {
		return 0, 0, err
	}
	file, err := os.Create(path)
	if err != nil {
		return 0, 0, err
	}
	out, loopback := captures.NewWriter(file), netip.AddrFrom4([4]byte{127, 0, 0, 1})
	for ; (packets < count || packets%len(round) != 0) && err == nil; packets++ {
		m := &round[packets%len(round)]
		p := captures.Packet{
			Time: time.Unix(1_700_000_000, int64(packets)*1e6), Payload: m.Payload,
			Src: netip.AddrPortFrom(loopback, s.Protocol.Port),
			Dst: netip.AddrPortFrom(loopback, uint16(20000+packets/len(round)%10000)),
		}
		if m.From == types.Client {
			p.Src, p.Dst = p.Dst, p.Src
		}
		bytes, err = bytes+len(m.Payload), out.Write(&p)
	}
	return packets, bytes, errors.Join(err, out.Flush(), file.Close())
}

func mixedMessages(s *schema.Schema) (messages []decode.Message, _ error) {
	random, root := rand.New(rand.NewPCG(1, 1)), s.Protocol.Server
	choose := func(c codec.Choice) types.Int {
		switch {
		case c.Kind == codec.ChooseUnit:
			return types.Signed('a' + random.Int64N(26))
		case c.Kind == codec.ChooseFloat:
			return types.Unsigned(uint64(math.Float32bits(1000 * random.Float32())))
		case c.Kind == codec.ChooseLength:
			return types.Signed(4 + random.Int64N(min(c.Max.Int64()-3, 20)))
		case c.Kind == codec.ChooseMember && c.Type.Kind == types.Union:
			return types.Signed(max(random.Int64N(12)-7, 0)) // mostly moves
		}
		low, high := max(c.Min.Int64(), -50000), c.Max.Clamp(c.Min, types.Signed(50000)).Int64()
		return types.Signed(low + random.Int64N(high-low+1))
	}
	generator, encoder := s.Codec.NewGenerator(codec.Limits{}), s.Codec.NewEncoder(codec.Limits{})
	var value codec.Value
	for range 20000 {
		if err := generator.Generate(&value, root, choose, nil); err != nil {
			return nil, err
		}
		payload, err := encoder.Encode(root, value.Root(), nil)
		if err != nil {
			return nil, err
		}
		messages = append(messages, decode.Message{Payload: slices.Clone(payload)})
	}
	return messages, nil
}

func unityMessages(s *schema.Schema) (messages []decode.Message, _ error) {
	pipeline, err := decode.Open([]decode.Input{{Name: "captures/samples/unity.pcap"}}, decode.Options{Schema: s})
	if err != nil {
		return nil, err
	}
	err = pipeline.Each(func(r *decode.Result) error {
		messages = append(messages, decode.Message{From: r.From, Payload: slices.Clone(r.Payload)})
		return nil
	})
	return messages, err
}
