package randomschema

// fieldTables hold the fields that an expression may read. What a block adds to them is gone after it.
var fieldTables = []string{"small", "flag"}

// addedTables begin empty, and are filled by `adds`.
var addedTables = append([]string{"message", "declared", "plain", "generic", "keyed", "open", "naming"}, fieldTables...)

// prelude declares what the forms name.
const prelude = `const Limit = #1..3
const Debug = «false|true»
enum Size u2 { none, one, two }
enum Sparse i5 { low = -9, high = 12, top }
enum Open «varint|u3» @open { first = 3 }
struct Header { big bool; count int(0, 4) }
struct Item { id u2 @key; value u3 }
struct Counted(n) { items [n]u3 }
struct Text = text { _n u8 = len(text) + 1; text string(_n - 1) }
struct Tree { value u3; children [u1]Tree }
struct Countdown(n) { value u2; if n > 0 { next Countdown(n - 1) } }
struct Maybe<T>(given) = value @omit { if given { value T } }
struct Flagged<T> = value «@omit|» { _has bool = present(value); if _has { value T } }
struct Described(header) { if header.big { items [header.count]u2 } }
struct Caller<Args> { method u2; args Args(method) }
struct Spanned<T>(bytespan) { let span = bytespan; value T }
union Choice u3 { number u9; nothing = 4; header Header }
union BySize Size { one u5; two Header }
union Given(id) { number i6; nothing; text Text }
table Numbers [u2]u4
table Pairs [Size, bool]u4 @connection
table Headers [string(u1)]Header @capture
table Last<T> [bool]T
`

// grammar holds the forms by table. A schema is a form of "schema". A table's name must not begin with x, y, z, or with
// a name in addedTables.
var grammar = map[string][]form{
	"schema": {{text: "«||bits msb\n»" + prelude +
		"#flat#flat#declaration#declaration#components" +
		"#declaration#declaration#sender#declaration#rest#wrapping#wrapping#protocol"}},
	"protocol": {
		{text: "protocol { root #message }\n"},
		{text: "protocol { port #7000..7999; client #message; server #message«|; transport enet» }\n"},
	},

	// Declarations.
	"declaration": {
		{text: "struct #T {\n#block}\n", weight: 6, adds: map[string]string{"message": "#T", "declared": "#T"}},
		{text: "struct #T {\n#key @key\n#block}\n", weight: 2, adds: map[string]string{"message": "#T", "keyed": "#T"}},
		{
			text: "union #T «u3|u9|varint» {\n#x #type\nempty\n#y #type = «2|7»\n}\n",
			has:  varying, adds: map[string]string{"declared": "#T"},
		},
		{text: "type #T = #type\n", adds: map[string]string{"declared": "#T"}},
		{
			text: "struct #T = #x {\n_ u4 = 9\n#x #type\n}\n",
			has:  expression | notFlat, adds: map[string]string{"declared": "#T"},
		},
		{
			text: "struct #T<E>(n) {\n#x «[n]E|[int(0, n)]E|optional<E>»\nif n > 1 {\n#y E\n#block}\n}\n",
			has:  expression | notFlat, adds: map[string]string{"generic": "#T<#type>(#amount)"},
		},
		{
			text: "struct #T {\n#x u3\nlet #y = «$index|$previous.#x ?? 7»\nif #y > 1 {\n#block}\n}\n",
			has:  notInDelta | expression | notFlat, adds: map[string]string{"generic": "[#length]#T"},
		},
		{text: "#sender"},
		{text: "#flat"},
		{
			text: "struct #T = #x {\n_#y bool @write(present(#x))\nif _#y {\n#x #simple\n}\n}\n",
			has:  expression | notFlat, adds: map[string]string{"generic": "[#length]#T"},
		},
		{
			text: "union #T «u3|varint|Small|Count|SignBit» {\n#x #type\nempty\n#y #type = default\n}\n",
			has:  varying | notFlat, adds: map[string]string{"declared": "#T"},
		},
		{
			text: "struct #T «@merge |»{\n_#x u2 @write(id ^ 1)\nlet id u2 = _#x ^ 1 @key\n#block}\n",
			has:  expression | notFlat, adds: map[string]string{"message": "#T", "keyed": "#T"},
		},
		{
			text: "struct #T {\n«last bool|_ u1; last bool»\n#block}\n",
			has:  notFlat, adds: map[string]string{"generic": "[until last]#T"},
		},
		{
			text: "struct #T {\n#x u3\nlet _#y u16 = ($previous._#y ?? 0) + #x\nif _#y > 4 {\n#block}\n}\n",
			has:  notInDelta | expression | notFlat, adds: map[string]string{"generic": "[#length]#T"},
		},
		{
			text: "struct #U(tick) {\n#x Kept(tick)\n" +
				"if #x.value == 1 { delete Snaps[tick, #x.id] } else { store Snaps[tick, #x.id] = #x }\n}\n" +
				"struct #T {\ntick u2\nbase optional<u2>\n" +
				"if present(base) { store Snaps[tick] = Snaps[base] } else { store Snaps[tick] = {} }\n" +
				"#y [u2]#U(tick)\n«store $world = Snaps[tick]\n|»}\n",
			has: notInGo | notInDelta | expression | notFlat, adds: map[string]string{"message": "#T"},
		},
	},
	"key": {
		{text: "id «u3|int(-2, 5)|Size»", weight: 2},
		{text: "id string(u2)", has: varying},
		{text: "id #twoWay", has: expression | notFlat},
	},
	"flat": {
		{
			text: "struct #T {\n#block«|#x string(u2)\n|#x bytes(2)\n»}\n",
			has:  varying, bars: expression | notFlat, adds: map[string]string{"message": "#T", "plain": "#T"},
		},
		{text: "struct #T {\n#block}\n", bars: notFlat, adds: map[string]string{"message": "#T", "plain": "#T"}},
		{
			text: "struct #U {\n«|id u3 @key\n»#block}\nstruct #T {\n#x [«u3|varint|5»]#U\n}\n",
			bars: notFlat | varying, adds: map[string]string{"message": "#T", "plain": "#U"},
		},
	},
	"components": {{
		text: "#varied\ncomponent B = 200 @bytespan(2) { x u11 }\ncomponent D variant\n" +
			"struct #T {\n#x bool\n#y entity(ids)\n#z [u2]entity(names)\n}\n",
		has:  notFlat,
		adds: map[string]string{"message": "#T", "declared": "«entity(ids)|entity(names)»", "naming": "$components"},
	}},
	"varied": {
		{text: "component A {\n#block}\ncomponent C #type", weight: 3, bars: notInDelta},
		{text: "component A {\n#block}\ncomponent \"game.Tag\" {}\ncomponent C #type", has: notInGo},
	},
	"sender": {{
		text: "type #U = #sent\ntable #V [u2]#U\n" +
			"struct #T {\nseq u2\nbase optional<u2>\nvalue delta<#U> from #V[base]\nstore #V[seq] = value\n}\n",
		has: notInDelta | expression | notFlat, bars: notInDelta, adds: map[string]string{"message": "#T", "declared": "#T"},
	}},
	"sent": {{text: "#type"}, {text: "«|[u3]»#declared", weight: 2}, {text: "«|[u3]»#plain"}, {text: "[u3]#keyed", weight: 4}},
	"rest": {{text: "struct #T {\n#block#tail\n}\n", has: notFlat, adds: map[string]string{"message": "#T", "open": "#T"}}},
	"wrapping": {
		{
			text: "struct #T {\n#x #region\n«|#y u8\n»}\n",
			has:  notFlat, weight: 2, adds: map[string]string{"message": "#T", "declared": "#T"},
		},
		{
			text: "struct #T {\n#x «#reversed|reversed<#plain>(u8)»\n}\n",
			has:  notFlat, adds: map[string]string{"message": "#T", "declared": "#T"},
		},
	},

	// Statements.
	"block": {
		{text: "#statement\n«|#statement\n»"},
		{text: "#statement\n#statement\n«|#statement\n»"},
		{text: "#operand\n#statement\n#statement\n«|#statement\n»"},
	},
	"statement": {
		{text: "#x #type", weight: 12},
		{text: "#operand", weight: 4},
		{text: "«align|_ u3|_ Size|_#x u2|#x u8 @local»", weight: 2},
		{text: "_#x «Sparse|int(-3, 4)|Header»"},
		{text: "#x «|[u2]|[2]»#number @clamp"},
		{text: "#test", weight: 5, has: expression},
		{text: "#computed", weight: 10, has: expression | notFlat},
		{text: "#interpreted", weight: 5, has: expression | notFlat},
		{text: "#written", weight: 4, has: expression | notFlat},
		{text: "#calculated", weight: 3, has: expression | notFlat},
		{text: "#stateful", weight: 3, has: notInDelta | expression | notFlat},
	},
	"operand": {
		{text: "#x «u2|u4|i3|int(-2, 9)|int(1, 3) @clamp»", weight: 5, adds: map[string]string{"small": "#x"}},
		{text: "#x bool", weight: 3, adds: map[string]string{"flag": "#x"}},
		{text: "#x SignBit", has: expression | notFlat, adds: map[string]string{"small": "#x"}},
	},
	// Tests of a struct's own numbers, which the codec fuses.
	"test": {
		{text: "«#x u16 = 0x4B50|_#x i4 = -2|_ u4 = 9|#x Size = one»"},
		{text: "#x u3\ncheck #x != 5"},
		{text: "#x bool\nif «|!»#x {\n#block}", weight: 2},
		{
			text:   "#x «u2|i3|varint|int(-2, 4)»\nif #x «== 1|!= 0|< 2|>= 3|& 2 != 0|/ 2 == 1» {\n#block} else {\n#block}",
			weight: 2,
		},
		{text: "#x u2\nif #x == 0 || !(#x < 3) {\n#y #type\n} else if #x > 0 && #x <= 1 {\n#z #type\n}"},
		{text: "#x bool\nif #x {\n#y #type\n} else {\n#y #type\n}"},
		{text: "#x i3\nswitch #x {\ncase -1, 2:\n#block\ncase 0:\ndefault:\n#block}"},
		{text: "#x Size\nswitch #x {\ncase none, two:\n#y u5\n#block\ncase one:\n#y f32\n«|default:\n»}"},
		{text: "if Debug {\n#block}"},
	},
	"computed": {
		{text: "#x «i32 = #integral|int(-9, 40) = #integral @clamp»"},
		{text: "if #condition {\n#block}«| else {\n#block}»", weight: 4},
		{text: "#x bool = #condition"},
		{text: `«#x bytes(2) = "%d"|#x f32 = 0.1|_ bytes(2)|pad(2)»`, weight: 2},
		{text: "#x u3\npad(2, #x)"},
		{text: "if Debug { #x u3 }\n#y u2\nif #y == 3 { #z uint(#x) }"},
		{text: "let #x = #integral"},
		{text: "let _#x = #condition\nif _#x { #y u3 }"},
		{text: "#x u4\nlet #y = #integral / #x"},
		{text: "#x u3\nlet #y = #x + 1\n#z [#y]u2"},
		{text: "check #condition || #integral != 0"},
		{text: "#x scaled<u4>(«0.5|0.1»)\nif #x * 2.5 > «2|6» { #y u2 }"},
		{text: "#x f32\nif -#x < f64(#integral) { #y u2 }"},
		{text: "_#x u8 = len(#y)\n#y [_#x]#type"},
		{text: "#x varint = len(#y) + 2\n#y string(#x - 2)"},
		{text: "#x u16 = size(#y)\n#y sized<#content>(#x)"},
		{text: "#x u16 = bits(#y)\n#y #type"},
		{text: "#x u8\n#y u16 = offset(#x)"},
		{text: "_#x bool = present(#y)\nif _#x { #y u7 }"},
		{text: "#x optional<u3>\n#y uint(#x ?? 5)"},
		{text: "#x u3\n#y sint(#x + 2)"},
		{text: "#x i4\n#y int(#x, 9)"},
		{text: "#x u32 = crc32(#y)\n#y bytes(u2)"},
		{text: "#x u32 = crc32c(u16be(7), \"a\", #y)\n#y u24"},
		{text: "#x Header\nif #x.big { #y [#x.count]u2 }"},
		{text: "#x u2 = tag(#y)\n#y Given(#x)"},
		{text: "#x u2\n#y Counted(#x)"},
		{text: "#x Choice\nif «present(#x.number)|tag(#x) == header» { #y u1 }"},
		{text: "#x Text\nif #x == \"\" { #y u1 }"},
		{text: "#x u1\nif Size(#x) == Size.one { #y u1 }"},
	},
	"interpreted": {
		{text: "#x sized<#content>(«u8|varint») @recover", weight: 2},
		{text: "align\n#x #reversed", weight: 3, has: notInGo},
		{text: "#x pad(«2|3»)"},
		{text: "if «$from == client|$channel == 1» {\n#block} else {\n#block}", weight: 2},
		{text: "#x Maybe<#type>(#condition)", weight: 2},
		{text: "#x Header\n#y Described(#x)"},
		{text: "#x Header\nlet #y = #x"},
		{text: "#x [2]u3\nlet #y = #x[«0|1»]"},
		{text: "#x [u2]Item\nlet #y = #x[1].value ?? 9"},
		{text: "#x string(u2)\nif contains(#x, \"\") { #y u1 }"},
		{text: "#x varint = size(#y)\n#y sized<#content>(#x)"},
		{text: "#x u16 = «size|bits»(#y..«|#z»)\n#y #type\n#z #type"},
		{text: "align\n#x u32 = «crc32|xxh32»(«#x|#y»..#z)\n#y sized<#content>(varint)\n#z u8"},
		{text: "#x bytes(u2)\n_#y u64 = xxh64(#x)"},
		{text: "#x #naming = tag(#y)\n#y component<Spanned>(#x)"},
		{text: "#x u3\ndelete $world[#x]"},
		{text: "align\n#x unity.«PackedU32|PackedI16|Bool|PackedString»\nalign"},
	},
	// What is computed in both directions.
	"written": {
		{text: "#x «Changed|Added»(#integral)", weight: 2},
		{text: "#x #twoWay = len(#y)\n#y [#x]#type"},
		{text: "«|_»#x «VarInt|Small|Count» = «size|bits»(#y)\n#y #type", weight: 2},
		{text: "#x «VarInt|Small|Count» = size(#y)\n#y sized<#content>(#x)"},
		{text: "#x #twoWay = tag(#y)\n#y «Given|OtherGiven»(#x)"},
		{text: "#x «u2|SignBit»\n#y OtherGiven(#x)"},
		{text: "#x Other\nif «present(#x.other)|tag(#x) == number» { #y u1 }"},
		{text: "#x bool @write(present(#y))\nif #x { #y u3 }"},
		{text: "_#x u3 @write(len(#y))\n#y [_#x]#type"},
		{text: "_#x u2 @write(#integral & 3)"},
		{text: "_#x u3 @write(bitlen(#y))\n#y uint(_#x)"},
		{text: "_#x bool @write(#y < 4)\nif _#x { #y u2 } else { #y «u9|varint|Small» }"},
		{text: "_#x u4 @write(#y - 1)\nlet #y int(1, 16) = _#x + 1\nif #y > 3 {\n#block}"},
		{text: "_#x peek<Size> @write(#y)\n#y Size"},
		{text: "_#x peek<Header> @write(#y)\nif _#x.big { let #z = 1 }\n#y Header"},
		{text: "#x bytes(2)\n#y via<[«u8|varint»]Masked(#x), #content>", has: notInDelta},
	},
	"calculated": {
		{text: "#x f32\nlet #y = #x > -100 && #x < 100 ? «round|floor»(#x * 2.5) : 0", weight: 2},
		{text: "#x u5\nlet #y = «sqrt|f32|f16»(#x / 3.0)", weight: 2},
		{text: "#x f64\nlet #y = «f64bits(#x)|f32bits(#x)|f64frombits(f64bits(#x))»", weight: 2},
		{text: "#x i7\nlet #y = «text(#x) + \"!\"|number(text(#x))|Words[#x & 1] + text(#x / 4.0)»"},
		{text: "#x i7\nlet #y = «slice(text(#x), index(text(#x), \"-\") + 1, len(text(#x)))|" +
			"lastindex(text(#x), \"1\") + count(text(#x), \"2\")»"},
		{text: "#x «string|bytes»(u2)\nlet #y = #x[«0|2»] ?? 1\n#z uint(#y & 7)"},
		{text: "#x u2\n#y «uint(Widths[#x])|[len(Words[#x] ?? \"\")]u2|[len(Widths)]u1»"},
		{text: "#x [u2]«u5|SignBit»\n#y i16 = sum(#x)"},
		{text: "#x u8 = sum(#y.value)\n#y [u2]Item"},
		{text: "#x bytes(u2)\n«#y u8 = u8(bytesum(#x))|#y u32 = fnv1a32(#x)|_#y bytes(16) = md5(#x)»", weight: 2},
		{text: "#x u16 = crc(«16, 0x1021, 0xffff, false, 0|5, 5, 31, true, 31», #y)\n#y sized<#content>(varint)"},
	},
	"stateful": {
		{text: "#x u2\n#y u4\nstore Numbers[#x] = #y", weight: 2},
		{text: "#x u2\nlet #y = Numbers[#x] ?? 3\n#z uint(#y)", weight: 2},
		{text: "#x u2\nstore Numbers[#x] = 7\n#y u4 = Numbers[#x]"},
		{text: "#x u2\ndelete Numbers[#x]"},
		{text: "#x Size\n#y bool\nlet #z = Pairs[#x, #y] ?? 0\nstore Pairs[#x, #y] = (#z + 1) & 7"},
		{text: "#x Size\ndelete Pairs[#x]"},
		{text: "#x string(u1)\nlet #y = Headers[#x].count ?? 9\n#z Header\nstore Headers[#x] = #z"},
		{text: "#x optional<bool>\n#y delta<u5> from Last<u5>[#x]\nstore Last<u5>[true] = #y"},
		{text: "#x delta<#sent>", has: notInGo, bars: notInDelta | outer, weight: 2},
		{text: "#x Header\n#y delta<Header> from #x"},
	},
	// The last statement of a struct, which reads to the end of its region.
	"tail": {
		{text: "#x #greedy", weight: 3},
		{text: "align\nif more {\n#x u9\n«|#block»}", weight: 2},
		{text: "if more {\n#x u8\nif more {\n#y u16\n}\n}"},
		{text: "#x «[... - 1]u8|[... - 1]Header|bytes(... - 1)»\n#y u8"},
	},

	// Types.
	"type": {
		{text: "#simple", weight: 12},
		{text: "[#length]#type", weight: 3, has: varying},
		{text: "optional<#optional>", has: varying},
		{text: "#region", weight: 2, has: varying | notFlat},
		{text: "#generic", bars: outer},
		{text: "#generic"}, // its type argument may read a field
		{text: "[until «u8 = 0xff|u3 = 0|Size = two»]#item", has: varying | notFlat},
		{text: "Countdown(«Limit|2»)", has: expression | notFlat},
		{text: "«|[u2]»Flagged<#optional>", has: expression | notFlat},
		{text: "[until «Small = 300|Count = 0|Short = 1»]#item", has: expression | varying | notFlat},
		{text: "«Name|[until last]Row|[until _last]HiddenRow|[u2]Moved»", has: expression | varying | notFlat},
		{text: "[u2]Running", has: notInDelta | expression | varying | notFlat},
	},
	"simple": {
		{text: "#number", weight: 10},
		{text: "bool", weight: 2},
		{text: "«Size|Sparse|Open|Header»", weight: 3},
		{text: "«Choice|BySize»", has: varying},
		{text: "«Text|Tree|Caller<Given>|variant|variants|quat(7)|quat(24)»", weight: 2, has: notFlat},
		{text: "«bytes|string»(#length)", weight: 3, has: varying},
		{text: "«bitstring(#length)|cstring|string(u3, utf16)|string(u4, latin1)»", weight: 2, has: varying | notFlat},
		{text: "#declared", weight: 3},
		{text: "#plain", weight: 2},
		{text: "#keyed"},
		{text: "«#twoWay|#twoWay|Wide|Centi|Flipped|Digits|Peeking|Short»", weight: 3, has: expression | notFlat},
		{text: "«Other|ByCount|#encoded|#encoded»", weight: 2, has: expression | varying | notFlat},
	},
	"twoWay": {{text: "«VarInt|Small|Count|SignBit|Cell»"}},
	"encoded": {
		{text: "cstring(#encoding)"},
		{text: "padded(«4|6, #encoding»)"},
		{text: "string(u4, #encoding)"},
	},
	"encoding": {
		{text: `«utf16|latin1|"shift_jis"|"windows-1251"|"euc-kr"|"utf-16be"»`},
	},
	"optional": {{text: "#simple", weight: 3}, {text: "[u2]#type"}},
	// A type that takes some bits.
	"item": {{text: "«u8|i12|Header|Choice|cstring|f32|string(u2)»", weight: 2}, {text: "optional<#optional>"}},
	"number": {
		{text: "#integer", weight: 6},
		{text: "«f16|f32|f64|f32be»", weight: 2},
		{text: "float(«-3, 5, 0.01|0, 1, 0.3|-512, 512, 0.001|0, 50, 0.1»)"},
		{text: "scaled<«u10|i7|i12|u18|svarint|int(3, 90)»>(«0.1|0.01|-0.25|1.0 / 3|1.0 / 256»«||, -20|, 0.7»)", weight: 2},
	},
	"integer": {
		{text: "«u#1..64|i#2..64|u#1..9»", weight: 3},
		{text: "int(«#-100..0, #0..300|#1..9, #9..40»)", weight: 2},
		{text: "«u8|u16be|i24le|i16be|u64le|varint|svarint»", weight: 2},
		{text: "«uint(Limit)|int(18446744073709551000, 18446744073709551600)|int(-9223372036854775808, 5)»"},
	},
	"region": {
		{text: "sized<#content>(«varint|u16be|u8»)", weight: 2},
		{text: "sized_bits<#content>(u16)"},
		{text: "«zlib|zstd|lz4»<#content>(«varint|u16»)", has: notInGo},
		{text: "sized<terminated<#content>(#1..3)>(varint)"},
		{text: "sized<#reversed>(u16)", has: notInGo},
		{text: "«deflate|gzip|zlib|zstd»<#content>«|(varint)|(Count)»", has: notInGo | expression},
		{text: "via<#layer, #content>", weight: 2, has: expression},
	},
	"layer": {
		{text: "«bytes(varint)|[Count]u9|[varint]Small|sized<[...]u8>(u16)|deflate<bytes(...)>»"},
		{text: "«[until Symbol = 256]Symbol|[varint]Symbol»"},
	},
	"reversed": {{text: "reversed<#content>(«u8|u16be|varint»)"}},
	// What a region holds.
	"content": {{text: "#type", weight: 3}, {text: "#plain", weight: 3}, {text: "#greedy"}, {text: "#open"}},
	"greedy": {
		{text: "«bytes(...)|string(...)|bitstring(...)|[...]u5»"},
		{text: "[...]#item"},
		{text: "«reversed|zlib|lz4»<#content>(...)", has: notInGo},
		{text: "terminated<#content>(#1..3)"},
		{text: `via<«bytes(...)|[...]u8», #content>`},
	},
	"length": {
		{text: "«u8|u3|u2|varint|int(1, 6)|i4|2|0|Limit|Size»", weight: 4},
		{text: "#small «& 3|% 4|/ 8 + 1»", has: notFlat},
		{text: "#twoWay", has: expression | notFlat},
	},
	"amount": {{text: "«1|2|Limit»"}, {text: "#small & 3"}},

	// Expressions.
	"integral": {
		{text: "#term", weight: 3},
		{text: "(#integral «+|-|*|&|^|&^» #integral)", weight: 3},
		{text: "(#integral | #integral)"},
		{text: "(#integral «<<|>>» (#term & 3))"},
		{text: "«min|max»(#integral, #integral)"},
		{text: "«-|^|u3|i4»(#integral)"},
		{text: "(#condition ? #integral : #integral)"},
		{text: "«bitlen(#term & 15)|popcount(#term & 7)|Widths[#term & 3]|mixed(#term, #term)»"},
	},
	"term": {{text: "#1..9"}, {text: "#small", weight: 4}},
	"condition": {
		{text: "#term «<|==|!=|>=|>|<=» #integral", weight: 2},
		{text: "«|!»#flag", weight: 3},
		{text: "(#condition && #condition)"},
		{text: "(#condition || #condition)"},
	},
}
