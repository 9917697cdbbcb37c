// The cookbook's idioms, and the corners of the language that random schemas seldom reach.

func magnitude(v) = v < 0 ? -v : v
struct Int32 = v { _raw varint @write(u32(v)); let v i32 = i32(_raw) }
struct Signed = v {
    _low      u6   @write(magnitude(v) & 63)
    _negative bool @write(v < 0)
    _more     bool @write(magnitude(v) > 63)
    if _more { _high varint @write(magnitude(v) >> 6) }
    let _size = (_high ?? 0) << 6 | _low
    let v i32 = _negative ? -_size : _size
}
struct Escaped = v { _first u8 @write(min(v, 255)); if _first < 255 { let v u32 = _first } else { v u32 } }
struct Counted = v { _bytes int(1, 4) @write(max(1, (bitlen(v) + 7) / 8)); _raw uint(8 * _bytes) @write(v); let v u32 = _raw }
struct Even    = n { _half u8 @write(n / 2); let n u16 = 2 * _half }
struct Angle   = degrees { _steps u8 @write(round(degrees * 256 / 360) & 255); let degrees f64 = _steps * 360.0 / 256 }
struct Text    = s { _n u16 @write(present(s) ? len(s) + 1 : 0); if _n > 0 { s string(_n - 1) } }
struct Spelled { a Int32; b Signed; c string(Escaped); d [2]Counted; e Even; f Angle; g [u2]Text; h Even @clamp }

struct Move @merge {
    id    u8 @key
    _mask u8 @write(u8(present(x)) | u8(present(y)) << 1 | u8(present(health)) << 2)
    if _mask & 1 != 0 { x i16 }
    if _mask & 2 != 0 { y i16 }
    if _mask & 4 != 0 { health u8 }
}
table Sent [u2]Scene
struct Scene { moves [u3]Move; heading Angle; name Text; level Signed }
struct Frame { seq u2; base optional<u2>; scene delta<Scene> from Sent[base]; store Sent[seq] = scene }

struct Changed(old) = v { _new bool @write(v != old); if _new { v u15 } else { let v u15 = old } }
table Last State
struct State(old) { x Changed(old.x ?? 0); y Changed(old.y ?? 0) }
struct Update = state { state State(Last); store Last = state }

const Codes = ["1", "01", "001", "000"]
type Symbol = prefix(Codes)
struct Digits { a Symbol; b [until Symbol = 3]Symbol; c via<[until Symbol = 3]Symbol, bytes(...)> }
struct Masked(key) = v { let _k = key[$index % len(key)]; _raw u8 @write(v ^ _k); let v u8 = _raw ^ _k }
struct Chat   { player u8; text string(...) }
struct Secret { key bytes(2); chat via<[...]Masked(key), Chat> }

struct Player { name padded(8); clan padded(4, "shift_jis"); title cstring(utf16) }
struct Summed { text string(... - 1); _sum u8 = bytesum(text) & 255 }
struct Ccitt  { text string(... - 2); _crc u16be = crc(16, 0x1021, 0xffff, false, 0, text) }
struct Long   { a u32 = xxh32(b..); b u64 = xxh64(c..d); c bytes(37); d bytes(u6); align }

struct Wide {
    a u64; b i64; c u6
    check a + b != 1 && a - b != 1 && a * b != 1 || true
}
struct Quotients { a u64; b i64; let q = (a / b) & 255; let r = (a % b) & 255; let s = b / (b >> 62); let m = min(a, b) }
struct Shifts    { a i64; n int(-1, 66); let left = (a << n) & 255; let right = a >> n; let top = u8(max(^a, u64(a)) >> 56) }
struct Bits      { a u64; b i64; let mixed = u16((a | b) ^ (a & b) &^ -(a >> 2)); let half = f64(a - 5) / 2 }
struct Totals    { a [u2]u64; b [u2]f32; c [u2][u2]i4; let x = sum(a) & 7; let y = sum(b) > 1; let z = sum(c) }
struct Framed    { n varint = size(body); m varint = size(body..tail); body bytes(n); tail bytes(u8) }
struct Followed  { n Escaped = size(body); body bytes(u9); align; pad(2); rest bytes(...) }
struct Backwards { a u8; b reversed<Chat>(...) }

struct Twice<T> { first T; second optional<T> }
struct When<T>(sent) = value @omit { if sent { value T } }
struct Axis(a, b) { let x u8 = a; let y u8 = b }
struct Captured   { n u2; wide bool; pair Twice<Twice<bytes(n)>>; more Once<When<u8>(wide)> }
struct Once<T>    { only T }
struct Asked      { flag bool; value When<u5>(flag); next uint(value ?? 3) }
struct Transposed { _x u8 @write(axis.x); _y u8 @write(axis.y); axis Axis(_x, _y); rest bytes(axis.x & 1) }
struct ByHand     { _has bool = present(value); value When<u5>(_has) }

struct Chain { value u4; goes bool; if goes { next Chain } }
union Nested u2 { leaf u8; again Nested; chain Chain }
struct Linked { was Nested; now delta<Nested> from was; first Chain; second delta<Chain> from first }

table Parts [u2, u1]u4 @connection
struct Removal {
    id u2; part u1; removes bool; value u4
    let old = Parts[id, part] ?? 16
    if removes { delete Parts[id] } else { store Parts[id, part] = value }
}
