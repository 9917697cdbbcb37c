package jsonnumber

import (
	"math/big"
	"strconv"

	"github.com/pktool/pktool/schema/types"
)

// ParseInt reads an integer exactly. It may be written as 5.0 or 1e3.
func ParseInt(text []byte) (types.Int, bool) {
	var magnitude int64
	digits := text
	if len(text) > 1 && text[0] == '-' {
		digits = text[1:]
	}
	plain := len(digits) > 0 && len(digits) <= 18
	for _, c := range digits {
		magnitude = magnitude*10 + int64(c-'0')
		plain = plain && c-'0' <= 9
	}
	switch {
	case plain && len(digits) < len(text):
		return types.Signed(-magnitude), true
	case plain:
		return types.Signed(magnitude), true
	}
	n, err := strconv.ParseUint(string(digits), 10, 64)
	switch {
	case err != nil:
		return parseWholeFloat(text)
	case len(digits) < len(text):
		return types.Signed(-int64(n)), n <= 1<<63
	}
	return types.Unsigned(n), true
}

// parseWholeFloat reads an integer that is written with a point or an exponent.
func parseWholeFloat(text []byte) (types.Int, bool) {
	// The rough value keeps a huge exponent from costing memory.
	rough, err := strconv.ParseFloat(string(text), 64)
	if err != nil || len(text) > 64 || !(rough > -1e20 && rough < 1e20) || rough != 0 && rough > -1 && rough < 1 {
		return types.Int{}, false
	} else if rough == 0 {
		return types.Int{}, true
	}
	exact, ok := new(big.Rat).SetString(string(text))
	switch {
	case !ok || !exact.IsInt():
		return types.Int{}, false
	case exact.Num().IsInt64():
		return types.Signed(exact.Num().Int64()), true
	}
	return types.Unsigned(exact.Num().Uint64()), exact.Num().IsUint64()
}
