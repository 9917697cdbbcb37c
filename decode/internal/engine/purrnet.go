package engine

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pktool/pktool/schema"
)

// purrNetMessages are the library's constants for type ids, less "Id", with the type of each one's body.
var purrNetMessages = []struct{ name, body string }{
	{"RPCBatch", "RPCBatch<purrnet.NetworkIdentityRPCHeader>"},
	{"ChildRPCBatch", "RPCBatch<purrnet.NetworkModuleRPCHeader>"},
	{"StaticRPCBatch", "RPCBatch<purrnet.StaticRPCHeader>"},
	{"RPCPacket", "RPCPacket"},
	{"ChildRPCPacket", "ChildRPCPacket"},
	{"StaticRPCPacket", "StaticRPCPacket"},
}

// recognizePurrNet knows PurrNet by the key of its connect request, or by a type id that only batches have.
// It defines each id whose messages are all of one type and of no other.
func recognizePurrNet(s *sample) (defines []string, ok bool) {
	const (
		request1, request2       = 5, 6 // the property of a connect request in LiteNetLib 1 and 2
		propertyMask, convincing = 0x1f, 3
	)
	ok = slices.ContainsFunc(s.datagrams, func(d []byte) bool {
		return bytes.HasSuffix(d, []byte("\x08\x00PurrNet")) && (d[0]&propertyMask == request1 || d[0]&propertyMask == request2)
	})
	bodies := map[uint64][][]byte{}
	for _, m := range s.messages {
		id, size := binary.Uvarint(m.Payload)
		if size > 0 {
			bodies[id] = append(bodies[id], m.Payload[size:])
		}
	}
	source := "import purrnet\n"
	for _, message := range purrNetMessages {
		source += "type " + message.name + " = purrnet." + message.body + "\n"
	}
	t := newTrial(source, schema.Options{})
	idsOf := map[string][]uint64{}
	for id, all := range bodies {
		var fitting []string
		for _, message := range purrNetMessages {
			fails := func(body []byte) bool { return !t.read(message.name, body).First().Exists() }
			if !slices.ContainsFunc(all, fails) {
				fitting = append(fitting, message.name)
			}
		}
		if len(fitting) == 1 {
			idsOf[fitting[0]] = append(idsOf[fitting[0]], id)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(idsOf)) {
		ids := idsOf[name]
		if len(ids) == 1 {
			defines = append(defines, fmt.Sprintf("purrnet.%sId=%d", name, ids[0]))
			ok = ok || strings.HasSuffix(name, "Batch") && len(bodies[ids[0]]) >= convincing
		}
	}
	return defines, ok
}
