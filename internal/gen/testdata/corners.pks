// What each language has its own code for: text, floats, hashes, and values that hold their own type.

struct Digit = c { _n u4 @write(max(index("0123456789.e-+xp", c), 0)); let c string(u8) = slice("0123456789.e-+xp", _n, _n + 1) }
struct Numeral {
    a Digit; b Digit; c Digit; d Digit; hexadecimal bool
    let spelled = (hexadecimal ? "0x" : "") + a + b + c + d + (hexadecimal ? "p-2" : "")
    let value f64 = number(spelled)
}
struct Whole   { a Digit; b Digit; let value i64 = number(a + b + "2233720368547758" + a) }
struct Extreme { digits u64; power int(-1140, 1000); let value f64 = number("0x" + text(digits) + "p" + text(power)) }
struct Spelled { v f64; w f32; n i64; let a = text(v); let b = text(w); let c = text(n) }
struct Searched {
    text string(u4); part string(u1)
    let found  = contains(text, part)
    let first  = index(text, part)
    let last   = lastindex(text, part)
    let times  = count(text, part)
    let before = text < part
    let joined = part + text
    let size   = len(joined)
    let start  = slice(text, 0, min(len(text), 2))
}
struct Digested  { text string(u7); sum bytes(16) = md5(text); fnv u32 = fnv1a32(text); c u32 = crc32c(text..fnv) }
struct Reflected { data bytes(u4); a u8 = crc(5, 5, 0x1f, true, 0x1f, data); b u64 = crc(64, 0x42f0e1eba9ea3693, 0, false, 0, data) }

struct Steps {
    cents scaled<i64>(0.01); micros scaled<u64>(0.000001, -1.5); far scaled<u64>(3, 7); back scaled<i40>(-0.3, 1000000.1)
    near float(-1, 1, 0.00000001); half f16; fine quat(30); coarse quat(4)
}
struct Rounded {
    a f64; b f32; n u64
    let numbers = a == a && b == b   // the payload of the least of a NaN depends on the processor
    let least   = numbers ? min(a, b) : 0.0
    let most    = numbers ? max(a, b) : 0.0
    let small   = f16(a)
    let bits    = f32bits(a)
    let wide    = f64(n)
}
struct Floored { a scaled<i16>(0.25); let even = round(a); let down = floor(a); let root = sqrt(a * a + 0.1) }

struct Forest { trees [u2]Tree; spare optional<[u1]Forest> }
struct Tree   { flags [u2]bool; below Forest; names [u1]string(u2); wide string(u2, utf16); bits bitstring(u4) }
struct Grown  { was Forest; now delta<Forest> from was }

component Held { inner optional<entity(names)> }
component Model variant
component Size = 7 @bytespan(1) { n u8 }
struct Scene   { things [u2]entity(ids); extras variants }
struct Changed { was Scene; now delta<Scene> from was }

struct Named  { name string(u1) @key; level u3 }
struct Roster { was [u3]Named; now delta<[u3]Named> from was; let level = was["a"].level ?? 9 }
struct Filled { counts [2][2]int(1, 5); turn quat(8); text string(3); bits bitstring(5); units string(2, utf16); raw bytes(2) }
table Kept [u1]Filled @capture
struct Refilled { base optional<u1>; value delta<Filled> from Kept[base]; store Kept[0] = value }

// In C#, a < may begin type arguments.
struct Compared { a u4; b u4; check a < (a << (b & 3) ^ b) || b < a }

// No steps of -0.25 are 0, and not -0.
struct Backwards { n scaled<u1>(-0.25) }
