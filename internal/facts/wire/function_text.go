package wire

import (
	"bytes"
	"fmt"

	"github.com/pktool/pktool/schema/types"
)

// searching is a function of a text and a part of it.
func searching(search func(text, part []byte) int) Function {
	return Function{From: types.TextClass, More: []types.Class{types.TextClass}, To: types.IntClass, Apply: func(x Operand) (Operand, error) {
		return Operand{Int: types.Signed(int64(search(x.Text, x.More[0].Text)))}, nil
	}}
}

var slicing = Function{From: types.TextClass, More: []types.Class{types.IntClass, types.IntClass}, To: types.TextClass, Apply: slice}

func slice(x Operand) (Operand, error) {
	from, to := x.More[0].Int, x.More[1].Int
	if !to.Within(types.Int{}, types.Signed(int64(len(x.Text)))) || !from.Within(types.Int{}, to) {
		return x, fmt.Errorf("no bytes from %s to %s among %d", from, to, len(x.Text))
	}
	return Operand{Text: bytes.Clone(x.Text[from.Int64():to.Int64()])}, nil
}
