// Package fuzztest gives a native Go fuzz target what a schema knows: seeds that reach every field, valid
// packets made from the engine's bytes, and which packets a reader has to reject.
//
//	func FuzzRead(f *testing.F) {
//		game := fuzztest.Load(f, "game.pks", fuzztest.Options{From: types.Client}) // what a server reads
//		game.AddSeeds(f, 2000)
//		f.Fuzz(func(t *testing.T, data []byte) {
//			if why := game.Forbids(data); Read(data) == nil && why != nil {
//				t.Errorf("accepted an invalid packet: %v", why)
//			}
//			Read(game.Packet(data))
//		})
//	}
package fuzztest

import (
	"cmp"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/packetenv"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/types"
)

// Options say which messages of a schema to make.
type Options struct {
	Schema  schema.Options // constants, the root type and natives
	From    types.Sender   // needed if the schema has a type for each sender
	MaxSize int            // bytes; 0 means 65,507
}

// Protocol is a schema's messages of one sender. It is safe for concurrent use.
type Protocol struct {
	mutex  sync.Mutex
	space  *cases.Space
	shaper *cases.Shaper
	judge  *cases.Judge

	// `pktool fuzz --go` sets these, to learn which packet failed.
	packetFile string
	verbatim   bool
}

// Load reads a schema file or a built-in library. It ends the test if it cannot, or finds no message that the schema allows.
func Load(tb testing.TB, path string, options Options) *Protocol {
	tb.Helper()
	s, err := schema.Load(path, options.Schema)
	if err != nil {
		tb.Fatal(err)
	}
	root, err := cases.RootOf(s, options.From)
	if err != nil {
		tb.Fatalf("%s has no type for this sender: set Options.From (such as types.Client) or Options.Schema.Root", path)
	}
	maxSize := cmp.Or(options.MaxSize, cases.DefaultMaxSize)
	space, err := cases.New(cases.Config{Schema: s, Root: root, From: options.From, Channel: -1, MaxSize: maxSize})
	if err != nil {
		tb.Fatal(err)
	}
	p := &Protocol{space: space, shaper: space.NewShaper(), judge: space.NewJudge()}
	p.packetFile = os.Getenv(packetenv.File)
	p.verbatim = os.Getenv(packetenv.Verbatim) != ""
	if p.shaper == nil {
		tb.Fatalf("found no message that %s allows", path)
	}
	return p
}

// AddSeeds adds to the corpus of a target that takes one []byte the first cases that `pktool fuzz` would send, valid and not.
func (p *Protocol) AddSeeds(f *testing.F, count int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for c := range p.space.Cases(1) {
		count--
		if count < 0 {
			return
		}
		f.Add(slices.Clone(c.Payload))
	}
}

// Packet turns any bytes into a packet that decodes, checksums and all. The same bytes give the same packet, and
// a small change to them mostly changes one field, so the engine's coverage guides it.
// Under `pktool fuzz --go` it also passes a packet on as it is, so that a finding can be the packet and not the bytes behind it.
func (p *Protocol) Packet(data []byte) []byte {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	packet := p.shape(data)
	if p.packetFile != "" {
		_ = os.WriteFile(p.packetFile, packet, 0o600) // without it, the finding is the bytes, which fail too
	}
	return packet
}

func (p *Protocol) shape(data []byte) []byte {
	if !p.verbatim {
		return p.shaper.Shape(data)
	}
	_, why := p.judge.Judge(data)
	if why != nil {
		return p.shaper.Shape(nil)
	}
	return slices.Clone(data)
}

// Forbids returns why every correct reader rejects a packet, or nil if the packet is valid or the schema leaves it open.
func (p *Protocol) Forbids(packet []byte) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	verdict, why := p.judge.Judge(packet)
	if verdict == cases.Invalid {
		kept := *why
		return &kept
	}
	return nil
}
