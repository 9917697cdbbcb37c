// Command arena plays the demo's game, and writes demo.pcapng and damaged.pcapng to the current folder, which holds demo.pks.
// game.go makes the messages as JSON, and main.go encodes them.
package main

import (
	"bytes"
	"fmt"
	"log"
	"net/netip"
	"os"
	"slices"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

func main() {
	files, err := makeFiles("demo.pks")
	if err != nil {
		log.Fatal(err)
	}
	for name, data := range files {
		if err := os.WriteFile(name, data, 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

func makeFiles(schemaPath string) (map[string][]byte, error) {
	s, err := schema.Load(schemaPath, schema.Options{})
	if err != nil {
		return nil, err
	}
	packets, err := encode(s, play())
	if err != nil {
		return nil, err
	}
	demo, err := capture(packets)
	if err != nil {
		return nil, err
	}
	damaged, err := capture(damage(packets[:9]))
	if err != nil {
		return nil, err
	}
	const lost = 20 // bytes, as when the capturing program is killed
	return map[string][]byte{"demo.pcapng": demo, "damaged.pcapng": damaged[:len(damaged)-lost]}, nil
}

func encode(s *schema.Schema, messages []message) (packets []captures.Packet, _ error) {
	parser, encoder := s.Codec.NewParser(codec.Limits{}), s.Codec.NewEncoder(codec.Limits{})
	sequences := map[[2]netip.AddrPort]int{}
	var value codec.Value
	for _, m := range messages {
		root := s.Protocol.Root(m.from)
		src, dst := m.client, server
		if root == s.Protocol.Server {
			src, dst = dst, src
		}
		flow := [2]netip.AddrPort{src, dst}
		text := fmt.Appendf(nil, `{"seq":%d,"body":%s}`, sequences[flow], m.body)
		if err := parser.Parse(&value, root, text); err != nil {
			return nil, err
		}
		payload, err := encoder.Encode(root, value.Root(), nil)
		if err != nil {
			return nil, err
		}
		sequences[flow]++
		packets = append(packets, captures.Packet{Time: start.Add(m.at), Src: src, Dst: dst, Payload: slices.Clone(payload)})
	}
	return packets, nil
}

// damage gives some packets a fault each.
func damage(packets []captures.Packet) []captures.Packet {
	packets[2].Payload = packets[2].Payload[:24]       // a snapshot cut short
	packets[3].Payload[6] ^= 0x10                      // an input with a flipped bit
	packets[4].Payload[19] |= 0xfe                     // a snapshot whose first health is past 100
	packets[5].Payload = append(packets[5].Payload, 0) // an input with a byte too many
	return packets
}

func capture(packets []captures.Packet) ([]byte, error) {
	var file bytes.Buffer
	w := captures.NewWriter(&file)
	for i := range packets {
		if err := w.Write(&packets[i]); err != nil {
			return nil, err
		}
	}
	err := w.Flush()
	return file.Bytes(), err
}
