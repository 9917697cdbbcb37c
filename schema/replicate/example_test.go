package replicate_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/pktool/pktool/schema/replicate"
)

type Location struct{ X, Y, Z float32 }

func (l *Location) Serialize(s replicate.Stream) {
	s.Float32(&l.X)
	s.Float32(&l.Y)
	s.Float32(&l.Z)
}

type Pawn struct {
	Health   int
	Location Location
}

func (p *Pawn) Serialize(s replicate.Stream) {
	replicate.Clamped(s, &p.Health, 0, 255)
	if s.Present(p.Location != Location{}) {
		p.Location.Serialize(s)
	} else if s.Reader() != nil {
		p.Location = Location{}
	}
}

// Health is clamped to a byte, and the location is sent only when it is not zero.
func Example_bitPacking() {
	codec := replicate.Streamed((*Pawn).Serialize)
	for _, pawn := range []Pawn{{Health: 300}, {Health: 80, Location: Location{X: 1}}} {
		packet, err := codec.Marshal(replicate.Packet{}, &pawn)
		if err != nil {
			log.Fatal(err)
		}
		var got Pawn
		err = codec.Unmarshal(packet, &got)
		fmt.Println(len(packet.Bytes), "bytes:", got, err)
	}
	// Output:
	// 2 bytes: {255 {0 0 0}} <nil>
	// 14 bytes: {80 {1 0 0}} <nil>
}

type Health struct {
	MaxHealth     uint32
	CurrentHealth int32
}

// The maximum rarely changes, so a change spends one bit on it.
var healthCodec = replicate.Codec[Health]{
	Write: func(h *Health, w *replicate.Writer) {
		if w.Reserve(64) {
			w.UncheckedBits(uint64(h.MaxHealth), 32)
			w.UncheckedBits(uint64(h.CurrentHealth), 32)
		}
	},
	Read: func(h *Health, r *replicate.Reader) {
		if r.Reserve(64) {
			*h = Health{uint32(r.UncheckedBits(32)), int32(r.UncheckedBits(32))}
		}
	},
	Duplicate: replicate.Assign[Health],
	WriteChange: func(h *Health, w *replicate.Writer, baseline *Health) {
		if w.Stream().Present(h.MaxHealth != baseline.MaxHealth) {
			w.Bits(uint64(h.MaxHealth), 32)
		}
		w.Signed(int64(h.CurrentHealth), 32)
	},
	ReadChange: func(h *Health, r *replicate.Reader) {
		if r.Bool() {
			h.MaxHealth = uint32(r.Bits(32))
		}
		h.CurrentHealth = int32(r.Signed(32))
	},
}

func Example_customSerialization() {
	var registry replicate.Registry
	if err := replicate.RegisterVariable(&registry, healthCodec); err != nil {
		log.Fatal(err)
	}
	server, _ := replicate.NewVariable[Health](&registry)
	client, _ := replicate.NewVariable[Health](&registry)

	var w replicate.Writer
	server.Value = Health{100, 100}
	server.Write(&w)
	client.Read(replicate.NewReader(w.Packet()))
	fmt.Println(w.Pos(), "bits:", client.Value)

	for _, current := range []int32{100, 75} {
		server.Value.CurrentHealth = current
		w.Reset()
		if server.WriteChange(&w) {
			client.ReadChange(replicate.NewReader(w.Packet()))
		}
		fmt.Println(w.Pos(), "bits:", client.Value)
	}
	// Output:
	// 64 bits: {100 100}
	// 0 bits: {100 100}
	// 34 bits: {100 75}
}

type Item struct {
	ID    uint16
	Count uint8
}

func (it *Item) Serialize(s replicate.Stream) {
	replicate.Bits(s, &it.ID, 16)
	replicate.Bits(s, &it.Count, 8)
}

func inventoryCodec() replicate.Codec[[]Item] {
	item := replicate.Streamed((*Item).Serialize)
	item.Duplicate = replicate.Assign[Item]
	item.Equal = func(a, b *Item) bool { return *a == *b }
	list := replicate.KeyedList[Item, uint16]{Key: func(it *Item) uint16 { return it.ID }}
	list.Item = item
	return list.Codec()
}

// The second update is lost. The third is a delta against the first, which was acknowledged.
func Example_arrayDeltas() {
	sender, _ := replicate.NewSender(inventoryCodec())
	receiver, _ := replicate.NewReceiver(inventoryCodec())
	var mine, theirs []Item
	for id := range uint16(50) {
		mine = append(mine, Item{ID: id, Count: 1})
	}
	send := func(lost bool) {
		var w replicate.Writer
		sender.Write(&w, &mine)
		if !lost {
			r := replicate.NewReader(w.Packet())
			seq, _ := receiver.Read(r, &theirs)
			if r.Finish() == nil {
				sender.Ack(seq)
			}
		}
		fmt.Println(len(w.Bytes()), "bytes, in step:", slices.Equal(mine, theirs))
	}
	send(false)
	mine = slices.Delete(mine, 10, 11)
	send(true)
	mine[30].Count = 2
	send(false)
	// Output:
	// 154 bytes, in step: true
	// 7 bytes, in step: false
	// 11 bytes, in step: true
}

// Object is the smallest ECS there is.
type Object struct {
	Prefab, Serial uint64
	Parts          map[string]replicate.Component
}

func (o *Object) StaticID() uint64                          { return o.Prefab }
func (o *Object) ID() uint64                                { return o.Serial }
func (o *Object) Component(name string) replicate.Component { return o.Parts[name] }

type Parts = map[string]replicate.Component

func Example_entityPackets() {
	var registry replicate.Registry
	if err := replicate.RegisterComponent(&registry, replicate.ComponentInfo{Name: "Health"}, healthCodec); err != nil {
		log.Fatal(err)
	}
	var w replicate.Writer
	registry.WriteEntity(&w, &Object{7, 42, Parts{"Health": &Health{100, 75}}}, replicate.ByNumber)
	fmt.Printf("% x\n", w.Bytes())

	var health Health
	replica := &Object{7, 42, Parts{"Health": &health}}
	fmt.Println(registry.Apply(replica, w.Packet(), replicate.ByName))
	fmt.Println(registry.Apply(replica, w.Packet(), replicate.ByNumber))
	fmt.Println(health)
	// Output:
	// 01 07 2a 01 02 08 64 00 00 00 4b 00 00 00
	// bit 0: the packet is entity(ids), and the reader expects entity(names)
	// <nil>
	// {100 75}
}

// A model has no serializer, so it rides in the side table. A location has a bytespan, so it has no length.
func Example_componentSerdes() {
	var registry replicate.Registry
	location := replicate.ComponentInfo{Name: "Location", ByteSpan: replicate.Some(12)}
	if err := replicate.RegisterComponent(&registry, location, replicate.Streamed((*Location).Serialize)); err != nil {
		log.Fatal(err)
	}
	if err := replicate.RegisterVariantComponent[string](&registry, replicate.ComponentInfo{Name: "Model"}); err != nil {
		log.Fatal(err)
	}
	var world []replicate.Entity
	for id := range uint64(100) {
		world = append(world, &Object{1, id + 1, Parts{"Location": &Location{}, "Model": new("oak")}})
	}
	budget := replicate.Budget{VariantSize: func(v replicate.Variant) int { return 2 + len(v.(string)) }}
	packets, err := registry.Split(slices.Values(world), replicate.ByNumber, budget)
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range packets {
		entities, err := registry.ReadPackets(p, replicate.ByNumber)
		fmt.Println(len(entities), "entities,", len(p.Bytes), "bytes,", len(p.Variants), "variants,", err)
	}
	// Output:
	// 39 entities, 781 bytes, 39 variants, <nil>
	// 39 entities, 781 bytes, 39 variants, <nil>
	// 22 entities, 441 bytes, 22 variants, <nil>
}

type Equip struct {
	AssetID uint32
	Asset   string // never packed: a hook resolves it
}

func equipCodec(load func(context.Context, uint32) (string, error)) replicate.Codec[Equip] {
	codec := replicate.Streamed(func(e *Equip, s replicate.Stream) { replicate.Varint(s, &e.AssetID) })
	codec.AfterUnpack = func(e *Equip, ctx context.Context) (err error) {
		e.Asset, err = load(ctx, e.AssetID)
		return err
	}
	return codec
}

// Ann's first call waits for an asset. Bob's call goes ahead, and Ann's second keeps its place.
func Example_asyncPacking() {
	downloaded := make(chan struct{})
	codec := equipCodec(func(_ context.Context, id uint32) (string, error) {
		if id == 0 {
			<-downloaded
		}
		return []string{"sword", "shield", "bow"}[id], nil
	})
	ctx := context.Background()
	queue := replicate.NewQueue[string, Equip](replicate.QueueOptions{Ordered: true})
	defer queue.Close()
	for id, sender := range []string{"Ann", "Ann", "Bob"} {
		packet := replicate.Packet{Bytes: []byte{byte(id)}}
		if err := queue.Submit(ctx, sender,
			func(ctx context.Context) (Equip, error) { return codec.Unpack(ctx, packet) }); err != nil {
			log.Fatal(err)
		}
	}
	for i := range 3 {
		call, _ := queue.Next(ctx)
		fmt.Println(call.Sender, call.Value.Asset, call.Err)
		if i == 0 {
			close(downloaded)
		}
	}
	// Output:
	// Bob bow <nil>
	// Ann sword <nil>
	// Ann shield <nil>
}
