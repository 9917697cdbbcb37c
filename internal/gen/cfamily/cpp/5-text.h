inline std::string text_of(const Bytes& bytes) { return std::string(bytes.begin(), bytes.end()); }

inline Bytes bytes_of(const std::string& text) { return Bytes(text.begin(), text.end()); }

template <class Text>
std::uint8_t byte_at(const Text& text, std::uint64_t index) {
    return static_cast<std::uint8_t>(item_at(text, index));
}

/// Is empty if the bounds are not inside the text.
inline std::string slice(const std::string& text, std::uint64_t from, std::uint64_t to) {
    return from > to || to > text.size() ? "" : text.substr(static_cast<std::size_t>(from), static_cast<std::size_t>(to - from));
}

inline int index_of(const std::string& text, const std::string& part) { return static_cast<int>(text.find(part)); }

inline int last_index_of(const std::string& text, const std::string& part) { return static_cast<int>(text.rfind(part)); }

/// Returns the bytes of the UTF-8 character at an index, or 1 if there is none.
inline std::size_t character_size(const std::string& text, std::size_t at) {
    const std::uint8_t first = byte_at(text, at), second = byte_at(text, at + 1);
    const std::size_t size = first < 0xc2 || first > 0xf4 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    for (std::size_t i = 1; i < size; ++i) {
        if (byte_at(text, at + i) >> 6 != 2) return 1;
    }
    const bool overlong = (first == 0xe0 && second < 0xa0) || (first == 0xf0 && second < 0x90);
    return overlong || (first == 0xed && second > 0x9f) || (first == 0xf4 && second > 0x8f) ? 1 : size;
}

/// An empty part occurs before each character, and at the end.
inline int occurrences(const std::string& text, const std::string& part) {
    int count = 0;
    for (std::size_t at = text.find(part); at != std::string::npos; ++count) {
        at = text.find(part, at + (part.empty() ? character_size(text, at) : part.size()));
    }
    return count;
}

/// Reports whether text has a code unit that is zero. Each is so many of its items long.
template <class Text>
bool has_zero_unit(const Text& text, int unit) {
    for (auto at = text.begin(); text.end() - at >= unit; at += unit) {
        if (std::count(at, at + unit, 0) == unit) return true;
    }
    return false;
}

/// Returns how many code units of the next bits come before a zero.
inline std::uint64_t units_in_buffer(const Reader& r, int zero_bits, int unit_bits, int bits) {
    int taken = 0;
    while (taken + zero_bits <= bits && r.view().peek(r.position() + taken, zero_bits) != 0) taken += zero_bits;
    return static_cast<std::uint64_t>((taken + zero_bits <= bits ? taken : bits) / unit_bits);
}

inline std::uint64_t units_to_zero(Reader& r, int zero_bits, int unit_bits) {
    const std::uint64_t count = units_in_buffer(r, zero_bits, unit_bits, r.left());
    if (static_cast<int>(count) * unit_bits + zero_bits > r.left()) {
        r.fail(ErrorKind::Truncated, r.position(), "no zero ends the string within the ", r.left() / 8, " bytes that are left");
    }
    return count;
}

inline void read_cstring(Reader& r, std::string& text) {
    r.read(text, units_to_zero(r, 8, 8));
    r.skip(8);
}

/// Returns the fewest digits that read back as a number, with no exponent.
inline std::string float_text(double v) {
    if (!std::isfinite(v)) return std::isnan(v) ? "NaN" : v > 0 ? "+Inf" : "-Inf";
    char buffer[32];
    char* const end = std::to_chars(buffer, buffer + sizeof buffer, std::abs(v), std::chars_format::scientific).ptr;
    const std::string scientific(buffer, end);
    const std::size_t e = scientific.find('e');
    std::string digits = scientific.substr(0, e).erase(1, 1);
    const int whole = std::atoi(scientific.c_str() + e + 1) + 1;  // the digits before the point
    if (whole <= 0) {
        digits.insert(0, "0." + std::string(static_cast<std::size_t>(-whole), '0'));
    } else if (whole < length(digits)) {
        digits.insert(static_cast<std::size_t>(whole), ".");
    } else {
        digits.resize(static_cast<std::size_t>(whole), '0');
    }
    return std::signbit(v) ? "-" + digits : digits;
}

/// Returns the number that text spells, in any locale: in decimal, in hex with an exponent, or as inf or nan.
inline Optional<double> parse_float(std::string text) {
    for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    if (text == "nan") return wire::bit_cast<double>(std::uint64_t{0x7ff8000000000001});
    const double sign = text[0] == '-' ? -1 : 1;
    text.erase(0, text[0] == '-' || text[0] == '+');
    if (text == "inf" || text == "infinity") return sign * HUGE_VAL;
    const bool hex = text.compare(0, 2, "0x") == 0;
    const std::size_t mark = text.find(hex ? 'p' : 'e');
    std::string digits = text.substr(0, mark).substr(hex ? 2 : 0);
    std::string power = mark == std::string::npos ? "0" : text.substr(mark + 1);
    const std::size_t point = (std::min)(digits.find('.'), digits.size());
    digits.erase(point, 1);
    const long long power_sign = power[0] == '-' ? -1 : 1;
    power.erase(0, power[0] == '-' || power[0] == '+');
    const auto is_only = [](const std::string& part, const char* allowed) {
        return !part.empty() && part.find_first_not_of(allowed) == std::string::npos;
    };
    if (!is_only(digits, hex ? "0123456789abcdef" : "0123456789") || !is_only(power, "0123456789")) return {};
    const long long places = static_cast<long long>(digits.size() - point) * (hex ? 4 : 1);
    const long long exponent = power_sign * (std::min)(std::strtoll(power.c_str(), nullptr, 10), 1LL << 30) - places;
    const double v = std::strtod(((hex ? "0x" + digits + "p" : digits + "e") + std::to_string(exponent)).c_str(), nullptr);
    if (std::isinf(v) || (hex && mark == std::string::npos)) return {};
    return sign * v;
}
