package codec

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/schema/codec/internal/projection"
	"github.com/pktool/pktool/schema/types"
)

// programCache holds the programs of one job, each of which is assembled when its type is first met.
// It is safe for concurrent use.
type programCache struct {
	mutex    sync.Mutex
	assemble func(*types.Type) *bytecode.Program
	byType   []atomic.Pointer[bytecode.Program]
}

// interpreted stands for the program of a type that has none.
var interpreted = &bytecode.Program{}

func (c *Codec) newProgramCache(assemble func(*types.Type) *bytecode.Program) *programCache {
	return &programCache{assemble: assemble, byType: make([]atomic.Pointer[bytecode.Program], len(c.types))}
}

func (c *programCache) of(t *types.Type) *bytecode.Program {
	program := c.byType[t.ID].Load()
	if program != nil {
		return program
	}
	if bytecode.Off {
		return interpreted
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.byType[t.ID].Load() == nil {
		c.byType[t.ID].Store(cmp.Or(c.assemble(t), interpreted))
	}
	return c.byType[t.ID].Load()
}

// readMode is how a decoder is set up, as far as that changes its programs.
type readMode uint8

const (
	trustingMode readMode = 1 << iota
	cuttingMode
	readModes // their number, in all combinations
)

// readers holds the reading programs of each mode.
type readers [readModes]func() *programCache

func (c *Codec) newReaders(options bytecode.Options) *readers {
	var all readers
	for mode := range readModes {
		assembler := &bytecode.Assembler{Options: options}
		assembler.Trusting = mode&trustingMode != 0
		assembler.Cutting = mode&cuttingMode != 0
		assembler.TwoOrders = c.twoOrders
		all[mode] = sync.OnceValue(func() *programCache { return c.newProgramCache(assembler.Reader) })
	}
	return &all
}

// sharedPrograms are those that all of a codec's decoders and encoders use.
type sharedPrograms struct {
	wholeReaders   *readers
	valueReaders   func() *selection // for all values, without parts
	writerPrograms func() *programCache
	changeWriters  func() *programCache
}

func (c *Codec) prepareSharedPrograms() {
	newAssembler := func() *bytecode.Assembler {
		return &bytecode.Assembler{Options: bytecode.Options{TwoOrders: c.twoOrders}}
	}
	c.wholeReaders = c.newReaders(bytecode.Options{})
	c.valueReaders = sync.OnceValue(func() *selection { return c.newSelection(projection.ForValues(c.schema)) })
	c.writerPrograms = sync.OnceValue(func() *programCache { return c.newProgramCache(newAssembler().Writer) })
	c.changeWriters = sync.OnceValue(func() *programCache { return c.newProgramCache(newAssembler().ChangeWriter) })
}
