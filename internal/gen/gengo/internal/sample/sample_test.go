package sample

import (
	"context"
	"encoding/hex"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/internal/gen/agree"
	"github.com/pktool/pktool/internal/gen/gengo"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/replicate"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var (
	loaded         = must(schema.Load("sample.pks", schema.Options{}))
	componentTypes = []agree.GoComponent{
		{Name: "Position", Type: reflect.TypeFor[Position]()}, {Name: "Stunned", Type: reflect.TypeFor[Stunned]()},
		{Name: "Label", Type: reflect.TypeFor[Label]()}, {Name: "Model", Type: reflect.TypeFor[Model]()},
	}
)

// paired returns a generated type beside the interpreter's.
func paired[T any](name string, codec func() replicate.Codec[T]) *agree.Pair {
	program := must(code.Build(loaded, []string{name}))
	return agree.New(loaded, program, program.Wanted[0], agree.GoDriver(codec, componentTypes))
}

func updateCodec() replicate.Codec[Update] { return new(Update).Codec(&Tables{}) }

func marshal[T any](c replicate.Codec[T], v T) []byte {
	return must(c.Marshal(replicate.Packet{}, &v)).Bytes
}

func world(units int) (w World) {
	for id := range uint16(units) {
		identity := replicate.Quaternion[float32]{W: 1}
		w.Units = append(w.Units, Unit{ID: id, Facing: identity, Moving: id%2 == 0, Health: 100, Cargo: []uint8{1, 2}})
	}
	return w
}

func spawn() []replicate.EntityPacket {
	return []replicate.EntityPacket{{StaticID: 7, ID: 42, Components: []replicate.NamedComponent{
		{Name: "Position", Value: &Position{X: 1}}, {Name: "Stunned", Value: &Stunned{}}, {Name: "Label", Value: new("crate")},
	}}}
}

func frames() []Frame {
	return []Frame{
		{Body: Body{Tag: BodyPing}},
		{Body: Body{Tag: BodyJoin, Join: Join{Name: "Ann", Token: []byte{1, 2, 3, 4}}}, More: true, Note: "hi"},
		{Body: Body{Tag: BodyTree, Tree: Tree{Weight: 1.5, Children: make([]Tree, 2)}}},
		{Body: Body{Tag: BodyNamed, Named: spawn()[0]}},
	}
}

func TestGeneratedCodeIsUpToDate(t *testing.T) {
	want := must(gengo.Generate(loaded, gen.Options{Package: "sample", Source: "sample.pks"}))
	require.Equal(t, string(want), string(must(os.ReadFile("sample.gen.go"))), "run go generate")
}

func TestAgreesWithTheInterpreter(t *testing.T) {
	updates, frames := paired("Update", updateCodec), paired("Frame", new(Frame).Codec)
	require.NoError(t, updates.Run(1, 300))
	require.NoError(t, frames.Run(1, 300))
	require.Greater(t, min(updates.Read, updates.Rejected, frames.Read, frames.Rejected), 50)
}

func TestEncodeComputesDerivedFields(t *testing.T) {
	// The checksum is zlib's CRC-32 of 34120000 706b 01 0000.
	frame := Frame{CRC: 1, ID: 9, Body: Body{Tag: BodyPing}}
	require.Equal(t, "dc497dbf706b010000", hex.EncodeToString(marshal(frame.Codec(), frame)))
}

func TestOneRemovalAndOneChangeTakeAtMost16Bytes(t *testing.T) {
	sender, receiver := updateCodec(), updateCodec()
	var got Update
	sent := Update{Seq: 1, World: world(50)}
	require.NoError(t, receiver.Unmarshal(replicate.Packet{Bytes: marshal(sender, sent)}, &got))

	sent.Seq, sent.Base, sent.World.Units = 2, replicate.Some[uint16](1), slices.Delete(sent.World.Units, 20, 21)
	sent.World.Units[40].Health = 75
	delta := replicate.Packet{Bytes: marshal(sender, sent)}
	require.LessOrEqual(t, len(delta.Bytes), 16)
	require.NoError(t, receiver.Unmarshal(delta, &got))
	require.Equal(t, sent.World, got.World)

	unknown := &bitio.Error{Kind: bitio.State, Path: "world", Bit: 33, Message: "the baseline Sent[base] is unknown"}
	require.Equal(t, unknown, updateCodec().Unmarshal(delta, &got))
}

func TestDeltaAgainstTheMessagesBaseline(t *testing.T) {
	baseline, patch := Patch{World: world(3)}, Patch{World: world(3)}
	require.Equal(t, []byte{0}, marshal(patch.Codec(&baseline), patch))
	patch.World.Units[1].Team = TeamBlue
	var got Patch
	message := replicate.Packet{Bytes: marshal(patch.Codec(&baseline), patch)}
	require.NoError(t, got.Codec(&baseline).Unmarshal(message, &got))
	require.Equal(t, patch, got)
	require.EqualError(t, got.Codec(nil).Unmarshal(message, &got), "world: bit 0: the baseline is unknown")
}

func TestNothingIsAllocated(t *testing.T) {
	var w replicate.Writer
	var r replicate.Reader
	tables := [2]Tables{}
	tables[0].Sent.Size, tables[1].Sent.Size = 4, 4
	sender, receiver := new(Update).Codec(&tables[0]), new(Update).Codec(&tables[1])
	sent, frames := Update{World: world(100), Spawned: spawn()}, frames()
	var got Update
	gotFrames := make([]Frame, len(frames))
	tick := func() {
		units := sent.World.Units
		units[3], units[70] = units[70], units[3]
		units[9].Moving = !units[9].Moving
		w.Reset()
		sender.Write(&sent, &w)
		r.Reset(w.Packet())
		receiver.Read(&got, &r)
		must(0, r.Err())
		sent.Seq, sent.Base = sent.Seq+1, replicate.Some(sent.Seq)
		for i := range frames {
			w.Reset()
			frames[i].Encode(&w)
			r.Reset(w.Packet())
			gotFrames[i].Decode(&r)
			must(0, r.Finish())
		}
	}
	for range 20 {
		tick()
	}
	require.Zero(t, testing.AllocsPerRun(50, tick))
	require.True(t, got.World.Equal(&sent.World))
}

func TestGeneratedTypesPlugIntoTheRegistry(t *testing.T) {
	var registry replicate.Registry
	require.NoError(t, RegisterComponents(&registry))
	require.Len(t, registry.Fingerprint(), 4)
	require.ErrorContains(t, replicate.RegisterVariable(&registry, new(World).Codec()), "has a form of its own")

	owner, replica := must(replicate.NewVariable[World](&registry)), must(replicate.NewVariable[World](&registry))
	var w replicate.Writer
	owner.Value = world(5)
	owner.Write(&w)
	replica.Read(replicate.NewReader(w.Packet()))
	w.Reset()
	owner.Value.Units[0].Speed, owner.Value.Units[1].Speed, owner.Value.Units[2].Health = 0.01, 9, 200
	require.False(t, owner.WriteChange(&w), "the wire would carry the same")
	owner.Value.Units[2].Health = 1
	require.True(t, owner.WriteChange(&w))
	replica.ReadChange(replicate.NewReader(w.Packet()))
	require.EqualValues(t, 1, replica.Value.Units[2].Health)
}

func TestLocalFieldIsNeverPackedAndAHookFillsIt(t *testing.T) {
	c, unit := new(Unit).Codec(), world(1).Units[0]
	plain := marshal(c, unit)
	unit.Sprite = 77
	require.Equal(t, plain, marshal(c, unit))
	require.NoError(t, c.Unmarshal(replicate.Packet{Bytes: plain}, &unit))
	require.Zero(t, unit.Sprite)
	c.AfterUnpack = func(u *Unit, _ context.Context) error {
		u.Sprite = 1000 + uint32(u.ID)
		return nil
	}
	require.EqualValues(t, 1000, must(c.Unpack(t.Context(), replicate.Packet{Bytes: plain})).Sprite)
}

func TestRecursionIsLimited(t *testing.T) {
	var w replicate.Writer
	for range 200 {
		w.Bits(0, 16)
		w.Bits(1, 2)
	}
	var tree Tree
	require.ErrorContains(t, tree.Codec().Unmarshal(w.Packet(), &tree), "nested deeper than the limit of 128")
	tree.Children = make([]Tree, 1)
	tree.Children[0] = tree
	_, err := tree.Codec().Marshal(replicate.Packet{}, &tree)
	require.ErrorContains(t, err, "nested deeper than the limit of 128")
}

// FuzzAgainstTheInterpreter gives generated code and the interpreter the same messages, the second after the first.
func FuzzAgainstTheInterpreter(f *testing.F) {
	sender, update := updateCodec(), Update{World: world(3), Spawned: spawn()}
	first := marshal(sender, update)
	update.Seq, update.Base = 1, replicate.Some[uint16](0)
	slices.Reverse(update.World.Units)
	update.World.Units[0].Cargo = nil
	f.Add(first, marshal(sender, update))
	for _, frame := range frames() {
		f.Add(marshal(frame.Codec(), frame), marshal(new(World).Codec(), world(2)))
	}
	frames, worlds := paired("Frame", new(Frame).Codec), paired("World", new(World).Codec)
	f.Fuzz(func(t *testing.T, first, second []byte) {
		updates, variants := paired("Update", updateCodec), [][]byte{[]byte("1")}
		for _, message := range [][]byte{first, second} {
			require.NoError(t, updates.Decode(message, variants))
			require.NoError(t, frames.Decode(message, variants))
			require.NoError(t, worlds.Decode(message, nil))
		}
	})
}

func TestComputedValues(t *testing.T) {
	c := new(Move).Codec()
	move := Move{ID: 5, X: replicate.Some[uint16](6), Turn: replicate.Some(90.2), Input: Input{Tick: 2, Buttons: 1}}
	message := marshal(c, move)
	require.Equal(t, "0b"+"03"+"03"+"40"+"02bc00", hex.EncodeToString(message[4:]))
	var got Move
	require.NoError(t, c.Unmarshal(replicate.Packet{Bytes: message}, &got))
	require.Equal(t, replicate.Some(90.0), got.Turn)
	require.True(t, got.Equal(&move), "the wire carries the same")
	got.Turn.Value = 92
	require.False(t, got.Equal(&move))

	for want, spoil := range map[string]func(*Move){
		"x: bit 56: is 7, but would be read as 6: the bits that @write gives do not hold it": func(m *Move) { m.X.Value = 7 },

		"turn: bit 72: is given, but belongs to a branch that is not taken": func(m *Move) { m.X.Present = false },
		`input[4]: bit 70: 9 is outside prefix(["1", "01", "001", "000"])`:  func(m *Move) { m.Input.Buttons = 9 },
	} {
		spoiled := move
		spoil(&spoiled)
		_, err := c.Marshal(replicate.Packet{}, &spoiled)
		require.EqualError(t, err, want)
	}
}

// BenchmarkComputedValues also shows that they allocate nothing, which the race detector's pools would hide from a test.
func BenchmarkComputedValues(b *testing.B) {
	move := Move{ID: 500, X: replicate.Some[uint16](6), Turn: replicate.Some(90.2), Input: Input{Tick: 2, Buttons: 1}}
	var w replicate.Writer
	var r replicate.Reader
	var got Move
	b.ReportAllocs()
	for b.Loop() {
		w.Reset()
		move.Encode(&w)
		r.Reset(w.Packet())
		got.Decode(&r)
		if r.Finish() != nil || !got.Equal(&move) {
			b.Fatal(r.Err(), got)
		}
	}
}

func TestValuesThatHoldTheirOwnTypeAreLimited(t *testing.T) {
	var forks Forks
	require.NoError(t, forks.Codec().Unmarshal(replicate.Packet{Bytes: []byte{2}}, &forks))
	require.NotNil(t, forks.Root.Right.Left)
	err := forks.Codec().Unmarshal(replicate.Packet{Bytes: []byte{100}}, &forks)
	require.ErrorContains(t, err, "more than the limit of 1048576 items")
	_, err = forks.Codec().Marshal(replicate.Packet{}, &Forks{Depth: 100})
	require.ErrorContains(t, err, "more than the limit of 1048576 items")
}

func TestAMessageThatFailsAtItsEndStoresNothing(t *testing.T) {
	var tables Tables
	last := Last{Key: 7, Rest: replicate.Bitstring{Bits: 3, Bytes: []byte{1}}}
	_, err := last.Codec(&tables).Marshal(replicate.Packet{}, &last)
	require.ErrorContains(t, err, "is followed by 5 bits")
	require.True(t, tables.Seen.Lost(7))
}
