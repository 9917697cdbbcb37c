package randomschema

import (
	"fmt"
	"regexp"
	"strings"
)

// library holds declarations that a schema has only if it names them.
var library = []string{
	// Integers that are computed in both directions.
	`union ByCount Count { few u2; many Small = 3000; other u3 = default }`,
	`enum Wide Small «@open|» { near = 1, far = 300 }`,
	`struct VarInt = v { _raw varint @write(u32(v)); let v i32 = i32(_raw) }`,
	`struct Small = v { _short bool @write(v < 256); if _short { v u8 } else { v u32 } }`,
	`struct Count = v {
    _a u8 @write(v <= 240 ? v : v <= 2287 ? 241 + (v - 240) / 256 : v <= 67823 ? 249 : 247 + (bitlen(v) + 7) / 8)
    if _a <= 240 { let v u64 = _a }
    else if _a <= 248 { _b u8 @write((v - 240) % 256); let v u64 = 240 + 256 * (_a - 241) + _b }
    else if _a == 249 { _c u16be @write(v - 2288); let v u64 = 2288 + _c }
    else { v uint(8 * (_a - 247)) }
}`,
	`struct SignBit = v { _sign bool @write(v < 0); _low u5 @write(v < 0 ? ^v : v); let v i6 = _sign ? ^_low : _low }`,
	`struct Cell = v {
    _size u2 @write(v < 4 ? 0 : v < 32 ? 1 : v < 512 ? 2 : 3); _n uint(Widths[_size]) @write(v); let v u13 = _n
}`,
	`struct Changed(old) = v { _new bool @write(v != old); if _new { v i16 } else { let v i16 = old } }`,
	`struct Added(old) = v { _step svarint @write(v - old); let v i32 = old + _step }`,
	`struct Running = v { let _old = $previous.v ?? 0; _step i9 @write(v - _old); let v u8 = _old + _step }`,

	// Other values that are.
	`struct Name = s «@omit|» { _n u4 @write(present(s) ? len(s) + 1 : 0); if _n > 0 { s string(_n - 1) } }`,
	`struct Centi = v { _raw i12 @write(round(v * 100)); let v f64 = _raw / 100.0 }`,
	`struct Flipped = v { _raw u32 @write(f32bits(v) ^ 1); let v f32 = f32frombits(_raw ^ 1) }`,
	`struct Digits = v { _text string(u4) @write(text(v)); let v i16 = number(_text) }`,
	`struct Peeking { _next peek<u3> @write(kind); if _next < 4 { kind u3 } else { kind u3; extra u2 } }`,

	// Codes and layers.
	`type Short = prefix(ShortCodes)`,
	`const ShortCodes = ["1", "010", "", "0111", "00", "011000000000001"]`,
	`type Symbol = prefix(ByteCodes)`,
	`const ByteCodes = [` + byteCodes() + `]`,
	`struct Masked(key) = v { let _k = key[$index % len(key)]; _raw u8 @write(v ^ _k); let v u8 = _raw ^ _k }`,

	// Lists, unions and entities.
	`struct Row { last bool; value u3 }`,
	`struct HiddenRow { value u3; _last bool }`,
	`union Other u3 { number u9; nothing = 4; other «u5|bytes(u2)|Header» = default }`,
	`union OtherGiven(id) { number i6; nothing; other u2 = default }`,
	`struct Moved @merge { _slot u2 @write(id - 1); let id int(1, 4) = _slot + 1 @key; place optional<u3> }`,
	`struct Kept(tick) { id u2 @key; value Added(Snaps[tick, id].value ?? 0) }`,
	`table Snaps [u2, u2]Kept`,

	`const Widths = [2, 5, 9, 13]`,
	`const Words = ["", "a", "bc"]`,
	`func mixed(a, b) = doubled(a) ^ b`,
	`func doubled(a) = a * 2`,
}

// byteCodes returns a code for each byte, for an end mark, and for a symbol that is neither. Some bits are no code.
func byteCodes() string {
	codes := []string{`"1"`}
	for symbol := 1; symbol < 256; symbol++ {
		codes = append(codes, fmt.Sprintf(`"00%08b"`, symbol))
	}
	return strings.Join(append(codes, `"010"`, `"0110"`), ", ")
}

var word = regexp.MustCompile(`\w+`)

// withLibrary adds to a schema the declarations of the library that it needs.
func (w *writer) withLibrary(source string) string {
	unused := map[string]string{}
	for _, declaration := range library {
		name := word.FindAllString(declaration, 2)[1] // after the keyword
		unused[name] = declaration
	}
	for names := word.FindAllString(source, -1); len(names) > 0; names = names[1:] {
		if declaration, found := unused[names[0]]; found {
			delete(unused, names[0])
			source += w.fill(declaration) + "\n"
			names = append(names, word.FindAllString(declaration, -1)...)
		}
	}
	return source
}
