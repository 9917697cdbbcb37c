package replicate

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/schema/bitio"
)

// DefaultBudget is the size in bytes that an unreliable packet keeps within, unless a [Budget] says otherwise.
const DefaultBudget = 1000

// Budget bounds the size of a packet.
type Budget struct {
	Bytes int // 0 means DefaultBudget
	// VariantSize returns the bytes that the transport spends on a variant. It is needed only if there are variants.
	VariantSize func(Variant) int
}

// Split writes the entities, in order, into packets that each fit the budget and decode alone, with
// [Registry.ReadPackets] or as the schema type [varint]entity(…). If only names components, it writes just those.
// An entity that is too large for a packet of its own is a [bitio.Limit] error that names it. On any error there are no packets.
func (reg *Registry) Split(entities iter.Seq[Entity], tagging Tagging, budget Budget, only ...string) ([]Packet, error) {
	if budget.Bytes == 0 {
		budget.Bytes = DefaultBudget
	}
	var (
		packets      []Packet
		w            Writer
		count        uint64
		variantBytes int
		next         int // the index of the entity, for errors
	)
	// add writes e after what w holds, and returns the size that the packet then has.
	add := func(e Entity) int {
		before := len(w.variants)
		reg.WriteEntity(&w, e, tagging, only...)
		for _, v := range w.variants[before:] {
			if budget.VariantSize == nil {
				w.Reject("it has a variant, and the budget has no VariantSize to count it with")
				break
			}
			variantBytes += budget.VariantSize(v)
		}
		count++
		countBytes := (bitio.RangeWidth(count) + 6) / 7 // as a varint
		return countBytes + len(w.Bytes()) + variantBytes
	}
	flush := func(entities uint64, size, variants int) {
		data := append(binary.AppendUvarint(nil, entities), w.Bytes()[:size]...)
		packets = append(packets, Packet{data, slices.Clone(w.variants[:variants])})
		w.Reset()
		count, variantBytes = 0, 0
	}
	for e := range entities {
		written, variants := len(w.Bytes()), len(w.variants)
		size := add(e)
		if size > budget.Bytes && count > 1 && w.Failure() == nil {
			// Its variants have other indexes in the next packet, so it is written again.
			flush(count-1, written, variants)
			size = add(e)
		}
		if size > budget.Bytes {
			w.Fail(bitio.Limit, 0, plural.Sprintf("it needs a packet of %d bytes, and the budget is %d", size, budget.Bytes))
		}
		if err := w.Err(); err != nil {
			return nil, fmt.Errorf("entity %d (static id %d, at index %d): %w", e.ID(), e.StaticID(), next, err)
		}
		next++
	}
	if count > 0 {
		flush(count, len(w.Bytes()), len(w.variants))
	}
	return packets, nil
}

// ReadPackets reads one of the messages that [Registry.Split] made.
func (reg *Registry) ReadPackets(message Packet, tagging Tagging) ([]EntityPacket, error) {
	var packets []EntityPacket
	r := NewReader(message)
	readItems(r, &packets, 0, r.Varint(), func(p *EntityPacket, r *Reader) { reg.ReadPacket(r, p, tagging) })
	if err := r.Finish(); err != nil {
		return nil, err
	}
	return packets, nil
}
