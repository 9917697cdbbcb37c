package gengo

import (
	"go/token"
	"math"
	"strconv"
)

// expr is a Go expression, with what it takes to put it inside another.
type expr struct {
	code       string
	precedence int
	pointer    *expr // if it is what that points at
}

func (e expr) String() string { return e.code }

func primary(code string) expr { return expr{code: code, precedence: token.HighestPrec} }

func unary(op string, x expr) expr {
	return expr{code: op + x.above(token.UnaryPrec), precedence: token.UnaryPrec}
}

func binary(a expr, op token.Token, b expr) expr {
	left, right := op.Precedence()-1, op.Precedence()
	if op == token.LAND || op == token.LOR {
		right--
	}
	return expr{code: a.above(left) + " " + op.String() + " " + b.above(right), precedence: op.Precedence()}
}

// above returns the code, in parentheses unless it binds more tightly than a precedence.
func (e expr) above(precedence int) string {
	if e.precedence <= precedence {
		return "(" + e.code + ")"
	}
	return e.code
}

func pointedAt(pointer expr) expr {
	e := unary("*", pointer)
	e.pointer = &pointer
	return e
}

func (e expr) address() expr {
	if e.pointer != nil {
		return *e.pointer
	}
	return unary("&", e)
}

// receiver returns the code for before a dot, which goes through a pointer by itself.
func (e expr) receiver() string {
	if e.pointer != nil {
		return e.pointer.above(token.UnaryPrec)
	}
	return e.above(token.UnaryPrec)
}

func (e expr) dot(name string) expr { return primary(e.receiver() + "." + name) }

func (e expr) index(i string) expr { return primary(e.above(token.UnaryPrec) + "[" + i + "]") }

// floatLiteral returns code for exactly v, as a float of 32 or 64 bits.
func (p *printer) floatLiteral(v float64, size int) string {
	constant := !math.IsNaN(v) && !math.IsInf(v, 0) && (v != 0 || !math.Signbit(v))
	switch {
	case constant:
		return strconv.FormatFloat(v, 'g', -1, size)
	case size == 32:
		return p.need("math") + ".Float32frombits(0x" + strconv.FormatUint(uint64(math.Float32bits(float32(v))), 16) + ")"
	}
	return p.need("math") + ".Float64frombits(0x" + strconv.FormatUint(math.Float64bits(v), 16) + ")"
}
