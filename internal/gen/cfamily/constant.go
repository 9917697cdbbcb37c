package cfamily

import (
	"fmt"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/schema/types"
)

// shared returns the constant that holds a program's data.
func (b *body) shared(t *code.Term) string {
	d := t.Data
	if b.byData[d] == "" {
		b.byData[d] = b.constantFor(d.Near+" "+roleOf(d), func(name string) string { return b.data(name, t) })
	}
	return b.byData[d]
}

func roleOf(d *code.Data) string {
	switch {
	case d.Quantizer != nil:
		return "quantizer"
	case d.Scale != nil:
		return "scale"
	case d.Code != nil:
		return "code"
	case d.Run != nil:
		return "run"
	case d.Hash != nil:
		return "model"
	case d.Zero != nil:
		return "zero"
	}
	return "items"
}

// constantFor returns the name of a constant, and declares it unless there is one with the same value.
func (p *printer) constantFor(role string, declare func(name string) string) string {
	const unnamed = "\x00" // no code has it
	declaration := declare(unnamed)
	if p.byValue[declaration] == "" {
		name := p.global(p.functionName(p.where + " " + role))
		p.byValue[declaration] = p.internal + name
		p.constants = append(p.constants, strings.ReplaceAll(declaration, unnamed, name))
	}
	return p.byValue[declaration]
}

// crcParameters returns the width, the polynomial, the first value, the reflection and the last XOR of a CRC.
func crcParameters(e *types.Expr) string {
	switch e.Text {
	case "crc32":
		return "32, 0x4c11db7, 0xffffffff, true, 0xffffffff"
	case "crc32c":
		return "32, 0x1edc6f41, 0xffffffff, true, 0xffffffff"
	}
	parameter := func(i int) uint64 { return e.Items[i].Int.Uint64() }
	return fmt.Sprintf("%d, %#x, %#x, %t, %#x", parameter(0), parameter(1), parameter(2), parameter(3) != 0, parameter(4))
}
