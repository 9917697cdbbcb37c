// Names that are keywords, the generators' own names, and each other's twins, and text that looks like code.

const Evil = "\"); panic(\"injected\") // %d %s \n` */"
enum type u2     { func, Func, range }
enum TypeFunc u1 { a }
struct Tables    { encode u8; Encode u8; codec bool; _reset u2; _ [2]int(0, 2); 名前 u3; a_b u1; aB u1; more bool }
struct replicate { r u8; w [r]u8; v optional<type>; bitio Tables; math f32; if more { tag u8 } }
union components u1 { tag u8; Tag bool }
struct Pair<T>(bits) { first T; n uint(bits) }
struct PairU8        { a Pair<u8>(3); b Pair<[2]u8>(3); k u2; c Pair<u8>(k) }
struct M {
    text string(u8) = Evil
    name string(u8)
    check name != "*/ panic(\"injected\") %v" &&   // a comment
        len(name) % 2 == 0
    switch name { case "\n}\npanic(\"injected\")": x u1; default: }
    let shown = Evil
}
struct Locals = v {
    _r u8 @write(v); _w u8 @write(v); _len u1 @write(0); _math f32 @write(1.5); _func u1 @write(1); _wideOf u64 @write(v)
    _true u1 @write(0); _bits u1 @write(0); _localsRRun u1 @write(0); _int64 i64 @write(bitlen(v))
    let v u8 = _r + _w * _len * _func * _true * _bits * _localsRRun * (_wideOf - _int64) * u8(_math > 1)
}
struct Envelope { if $from == client { picked u8 = len(Texts[$channel & 1]) } }
const Texts = [Evil, "\\"]
type List = [u8]optional<[2]string(u8)>
type Root = delta<List>
table Names [u8, string(u8)]bool
table Last  List
struct Remember { a u8; b string(u8); list List; store Names[a, b] = a > 1; if Names[1, "x"] ?? false { c u1 }; store Last = list; delete Names[0, b] }
struct Twice    { a List; b delta<List> from a; c optional<List>; d delta<List> from c; e delta<List> from Last }

// A comment that ends */ early, holds <xml> & "quotes", and goes on \
struct class {   // or ends in a trigraph ??/
    int u8; errno u8; this bool; namespace u2; unix u1; default_ u1; Class u1; ToString u1   // a path such as c:\
    // }
    wire u8; std u8; detail u8   // {
    größe u1; ǃ u1
}
enum NULL u2   { EOF, value__, Wire, NULL }
enum Decode u1 { encode, Decode }
struct Wire      { Wire NULL; NULL u1; Decode Decode; System System; Reader Error }
struct System    { Math [u1]Math; string string(u2) = "??/" }
struct Math      { Array Codec }
struct Codec     { Codec u1; Component Component }
struct Component { Component u1; type type }
struct Error     { Error u8; let items = Error + 1; let k = items * 2; xs [u2]Locals; let total = sum(xs) + k }
struct Keywords = v { _int u4 @write(v); _ref u1 @write(0); _this u1 @write(0); _encode u1 @write(0); let v u8 = _int + _ref + _this + _encode }
struct Bytes { magic bytes(3) = hex"00ff80"; text string(u8); check text != "\x00é\xff😀" }
