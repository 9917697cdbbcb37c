package wire

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/pktool/pktool/schema/types"
)

// searching is a function of a text and a part of it.
func searching(search func(text, part []byte) int) Function {
	apply := func(x Operand) (Operand, error) {
		return Operand{Int: types.Signed(int64(search(x.Text, x.More[0].Text)))}, nil
	}
	return Function{From: types.TextClass, More: []types.Class{types.TextClass}, To: types.IntClass, Apply: apply}
}

var slicing = Function{
	From:  types.TextClass,
	More:  []types.Class{types.IntClass, types.IntClass},
	To:    types.TextClass,
	Apply: slice,
}

func slice(x Operand) (Operand, error) {
	from, to := x.More[0].Int, x.More[1].Int
	if !to.Within(types.Int{}, types.Signed(int64(len(x.Text)))) || !from.Within(types.Int{}, to) {
		return x, fmt.Errorf("no bytes from %s to %s among %d", from, to, len(x.Text))
	}
	return Operand{Text: bytes.Clone(x.Text[from.Int64():to.Int64()])}, nil
}

func integerText(x Operand) (Operand, error) { return Operand{Text: []byte(x.Int.String())}, nil }

func floatText(x Operand) (Operand, error) {
	return Operand{Text: strconv.AppendFloat(nil, x.Float, 'f', -1, 64)}, nil
}

func parseInteger(x Operand) (Operand, error) {
	if n, err := strconv.ParseInt(string(x.Text), 10, 64); err == nil {
		return Operand{Int: types.Signed(n)}, nil
	}
	n, err := strconv.ParseUint(string(x.Text), 10, 64)
	if err != nil {
		return x, fmt.Errorf("no integer for %.40q", x.Text)
	}
	return Operand{Int: types.Unsigned(n)}, nil
}

func parseFloat(x Operand) (Operand, error) {
	v, err := strconv.ParseFloat(string(x.Text), 64)
	if err != nil {
		return x, fmt.Errorf("no number for %.40q", x.Text)
	}
	return Operand{Float: v}, nil
}
