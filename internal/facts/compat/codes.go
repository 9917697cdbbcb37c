package compat

import "slices"

// codes compares two prefix codes. A symbol that had no code was never sent, and no old code begins with the one that it gains.
func (c *comparison) codes(path string, p pair) {
	was, is := p.before.Codes, p.after.Codes
	for symbol := range max(len(was), len(is)) {
		before, after := codeOf(was, symbol), codeOf(is, symbol)
		switch {
		case before == after:
		case before == "":
			c.notes(path, "symbol %d now has a code, which old readers refuse", symbol)
		case after == "":
			c.breaks(path, "symbol %d no longer has a code", symbol)
		default:
			c.breaks(path, "the code of symbol %d was %s and is now %s", symbol, before, after)
			return // a new table changes most of them
		}
	}
	isSent := func(code string) bool { return code != "" }
	if p.delta != noDelta && slices.IndexFunc(was, isSent) != slices.IndexFunc(is, isSent) {
		c.breaks(path, "has another first symbol, which is a delta's zero value")
	}
}

func codeOf(codes []string, symbol int) string {
	if symbol < len(codes) {
		return codes[symbol]
	}
	return ""
}
