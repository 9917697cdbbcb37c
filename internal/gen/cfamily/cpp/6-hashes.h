/// Calls a function with each byte from one bit to another, and reads the bits of one field as zeros.
template <class Take>
void each_byte(const BitView& view, int start, int end, Extent own, Take take) {
    for (int at = start; at + 8 <= end; at += 8) {
        const int from = std::clamp(own.start - at, 0, 8), to = std::clamp(own.end - at, 0, 8);
        const bool msb = view.order == BitOrder::MsbFirst;
        const std::uint64_t hidden = msb ? low_bits(8 - from) & ~low_bits(8 - to) : low_bits(to) & ~low_bits(from);
        take(static_cast<std::uint8_t>(view.peek(at, 8) & ~hidden));
    }
}

/// A CRC of up to 64 bits, with the parameters that catalogues list.
class Crc {
public:
    Crc(int width, std::uint64_t poly, std::uint64_t first, bool reflected, std::uint64_t xor_out)
        : first_(reflected ? mirrored(first, width) : first << (64 - width)),
          xor_out_(xor_out), unused_(reflected ? 0 : 64 - width), reflected_(reflected) {
        poly = reflected ? mirrored(poly, width) : poly << unused_;
        for (std::size_t byte = 0; byte < 256; ++byte) {
            std::uint64_t n = std::uint64_t{byte} << (reflected ? 0 : 56);
            for (int bit = 0; bit < 8; ++bit) n = reflected ? n >> 1 ^ (poly & (0 - (n & 1))) : n << 1 ^ (poly & (0 - (n >> 63)));
            table_[byte] = n;
        }
    }

    std::uint64_t of(const std::string& bytes) const {
        std::uint64_t n = first_;
        for (const char byte : bytes) n = step(n, static_cast<std::uint8_t>(byte));
        return n >> unused_ ^ xor_out_;
    }

    // These continue a CRC-32 or a CRC-32C, whose sum of nothing is 0.

    std::uint32_t with_bits(std::uint32_t sum, const BitView& view, int start, int end, Extent own) const {
        each_byte(view, start, end, own, [&](std::uint8_t byte) { sum = with_byte(sum, byte); });
        return sum;
    }

    std::uint32_t with_number(std::uint32_t sum, std::uint64_t n, int bytes) const {
        for (int i = 0; i < bytes; ++i) sum = with_byte(sum, static_cast<std::uint8_t>(n >> 8 * i));
        return sum;
    }

    std::uint32_t with_text(std::uint32_t sum, const std::string& text) const {
        for (const char byte : text) sum = with_byte(sum, static_cast<std::uint8_t>(byte));
        return sum;
    }

private:
    std::uint64_t table_[256], first_, xor_out_;
    int unused_;  // the register of one that is not reflected is kept at the top of a word
    bool reflected_;

    static std::uint64_t mirrored(std::uint64_t n, int width) {
        std::uint64_t result = 0;
        for (int bit = 0; bit < width; ++bit) result = result << 1 | (n >> bit & 1);
        return result;
    }

    std::uint64_t step(std::uint64_t n, std::uint8_t byte) const {
        return reflected_ ? n >> 8 ^ table_[(n ^ byte) & 0xff] : n << 8 ^ table_[n >> 56 ^ byte];
    }

    std::uint32_t with_byte(std::uint32_t sum, std::uint8_t byte) const { return ~static_cast<std::uint32_t>(step(~sum, byte)); }
};

/// Adds bits to the input of a hash.
inline std::string with_bits(std::string input, const BitView& view, int start, int end, Extent own) {
    each_byte(view, start, end, own, [&](std::uint8_t byte) { input += static_cast<char>(byte); });
    return input;
}

/// Adds the low bytes of a number to the input of a hash, least significant first.
inline std::string with_number(std::string input, std::uint64_t n, int bytes) {
    for (int i = 0; i < bytes; ++i) input += static_cast<char>(n >> 8 * i);
    return input;
}

inline std::uint64_t byte_sum(const std::string& input) {
    return sum_of(input, [](char byte) { return std::uint64_t{static_cast<std::uint8_t>(byte)}; });
}

inline std::uint64_t fnv1a32(const std::string& input) {
    std::uint32_t hash = 2166136261;
    for (const char byte : input) hash = (hash ^ static_cast<std::uint8_t>(byte)) * 16777619u;
    return hash;
}

template <class T>
T rotate_left(T n, int count) {
    return n << count | n >> (8 * static_cast<int>(sizeof n) - count);
}

template <class T>
T little_endian_at(const std::string& input, std::size_t at) {
    return static_cast<T>(BitView{reinterpret_cast<const std::uint8_t*>(input.data()), input.size()}.word(at));
}

inline std::uint64_t xxh32(const std::string& input) {
    constexpr std::uint32_t p1 = 2654435761, p2 = 2246822519, p3 = 3266489917, p4 = 668265263, p5 = 374761393;
    const auto word = [&](std::size_t at) { return little_endian_at<std::uint32_t>(input, at); };
    std::uint32_t hash = p5, lanes[] = {p1 + p2, p2, 0, 0 - p1};
    std::size_t at = 0;
    for (; at < input.size() / 16 * 16; at += 4) lanes[at / 4 % 4] = rotate_left(lanes[at / 4 % 4] + word(at) * p2, 13) * p1;
    if (at > 0) {
        hash = rotate_left(lanes[0], 1) + rotate_left(lanes[1], 7) + rotate_left(lanes[2], 12) + rotate_left(lanes[3], 18);
    }
    hash += static_cast<std::uint32_t>(input.size());
    for (; at + 4 <= input.size(); at += 4) hash = rotate_left(hash + word(at) * p3, 17) * p4;
    for (; at < input.size(); ++at) hash = rotate_left(hash + (word(at) & 0xff) * p5, 11) * p1;
    hash = (hash ^ hash >> 15) * p2;
    hash = (hash ^ hash >> 13) * p3;
    return hash ^ hash >> 16;
}

inline std::uint64_t xxh64(const std::string& input) {
    constexpr std::uint64_t p1 = 11400714785074694791u, p2 = 14029467366897019727u, p3 = 1609587929392839161;
    constexpr std::uint64_t p4 = 9650029242287828579u, p5 = 2870177450012600261;
    const auto word = [&](std::size_t at) { return little_endian_at<std::uint64_t>(input, at); };
    const auto mix = [](std::uint64_t lane, std::uint64_t next) { return rotate_left(lane + next * p2, 31) * p1; };
    std::uint64_t hash = p5, lanes[] = {p1 + p2, p2, 0, 0 - p1};
    std::size_t at = 0;
    for (; at < input.size() / 32 * 32; at += 8) lanes[at / 8 % 4] = mix(lanes[at / 8 % 4], word(at));
    if (at > 0) {
        hash = rotate_left(lanes[0], 1) + rotate_left(lanes[1], 7) + rotate_left(lanes[2], 12) + rotate_left(lanes[3], 18);
        for (const std::uint64_t lane : lanes) hash = (hash ^ mix(0, lane)) * p1 + p4;
    }
    hash += input.size();
    for (; at + 8 <= input.size(); at += 8) hash = rotate_left(hash ^ mix(0, word(at)), 27) * p1 + p4;
    for (; at + 4 <= input.size(); at += 4) hash = rotate_left(hash ^ (word(at) & 0xffffffff) * p1, 23) * p2 + p3;
    for (; at < input.size(); ++at) hash = rotate_left(hash ^ (word(at) & 0xff) * p5, 11) * p1;
    hash = (hash ^ hash >> 33) * p2;
    hash = (hash ^ hash >> 29) * p3;
    return hash ^ hash >> 32;
}

inline std::string md5(std::string input) {
    constexpr int shifts[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    const std::uint64_t bits = 8 * std::uint64_t{input.size()};
    input += '\x80';
    input.resize((input.size() + 8 + 63) / 64 * 64 - 8);
    input = with_number(std::move(input), bits, 8);
    std::uint32_t state[] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    for (std::size_t block = 0; block < input.size(); block += 64) {
        std::uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
        for (std::size_t i = 0; i < 64; ++i) {
            const std::uint32_t mixed[] = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
            const std::size_t words[] = {i, 5 * i + 1, 3 * i + 5, 7 * i};
            const auto sine = static_cast<std::uint32_t>(std::abs(std::sin(static_cast<double>(i + 1))) * 0x1p32);
            const auto word = little_endian_at<std::uint32_t>(input, block + words[i / 16] % 16 * 4);
            const std::uint32_t next = b + rotate_left(a + mixed[i / 16] + sine + word, shifts[i / 16][i % 4]);
            a = std::exchange(d, std::exchange(c, std::exchange(b, next)));
        }
        state[0] += a;
        state[1] += b;
        state[2] += c;
        state[3] += d;
    }
    std::string digest;
    for (const std::uint32_t part : state) digest = with_number(std::move(digest), part, 4);
    return digest;
}
