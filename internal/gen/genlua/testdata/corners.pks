// What random schemas seldom have: the ends of 64 bits, rounding, and long input for hashes and compression.

struct Sums     { a u64; b i64; let sum = a + b; let difference = b - a; let least = min(a, b); let less = a < b }
struct Products { a i64; b i33; let quotient = a / b; let rest = a % b; let product = (a >> 33) * b }
struct Bitwise  { a u64; b i64; n u6; let both = a & b; let cleared = b &^ a; let right = b >> n; let left = u8(a) << n; let odd = a ^ b }
struct Wrapped  { a i64; let x = u64(a); let y = i55(a); let z = u53(a); let set = popcount(x); let f = f64(x); let again = round(f / 3) }
struct Orders   { a u56be; b i40be; c f64be; d varint; e svarint; f int(-9223372036854775808, 9223372036854775806) }
enum Far i64 { low = -9000000000, high = 9000000000 }
struct Named { far Far }

struct Decimals  { a scaled<u64>(0.01); b scaled<i64>(-0.003, 7.25); c scaled<i52>(1.0 / 3, 0.1); d scaled<u8>(1e-20) }
struct Quantized { a float(-1000, 1000, 0.0001); b float(0, 1, 0.001); c float(0, 4e9, 1); q quat(10); r quat(30) }
struct Floats    { h f16; s f32; d f64; let narrow = f16(d); let single = f32(d); let raw = f32bits(s); let most = s == s && d == d ? max(s, d) : 0; let shown = text(d) }
struct Rounded   { raw u8; let a float(0, 50, 0.3) = raw / 7.0; let b scaled<i12>(0.1) = raw / 7.0 - 9; let c f16 = raw / 7.0 }
struct Integral  { d f64; let whole = floor(d) }

struct Hashes {
    data bytes(int(0, 100))
    let a = xxh32(data); let b = xxh64(data); let c = md5(data); let d = fnv1a32(data); let e = crc32c(data, u24be(5))
    let f = crc(64, 0x42f0e1eba9ea3693, 0xffffffffffffffff, true, 0xffffffffffffffff, data)
    let g = crc(40, 0x0004820009, 0, false, 0xffffffffff, data)
}
struct OwnBits { a u3; sum u16 = u16(crc32(a..)); b u5 }

struct Packed { a zlib<[600]int(0, 2)>(u16); b gzip<[300]u16>; c deflate<[u8]Far>; d lz4<[40]Far>(varint) }
struct Texts  { a string(u4, utf16); b cstring("windows-1251"); c padded(5, latin1); check len(a) != 2 || b < c }
