inline std::uint64_t low_bits(int width) { return width >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << width) - 1; }

inline std::int64_t sign_extend(std::uint64_t bits, int width) {
    return width == 0 ? 0 : static_cast<std::int64_t>(bits << (64 - width)) >> (64 - width);
}

inline int bit_length(std::uint64_t n) {
    int length = 0;
    for (; n != 0; n >>= 1) ++length;
    return length;
}

inline int ones_count(std::uint64_t n) {
    int count = 0;
    for (; n != 0; n &= n - 1) ++count;
    return count;
}

/// Reverses the bytes of a number whose width is a multiple of 8 bits.
inline std::uint64_t swap_bytes(std::uint64_t n, int width) {
    n = (n & 0x00ff00ff00ff00ff) << 8 | (n >> 8 & 0x00ff00ff00ff00ff);
    n = (n & 0x0000ffff0000ffff) << 16 | (n >> 16 & 0x0000ffff0000ffff);
    return width == 0 ? 0 : (n << 32 | n >> 32) >> (64 - width);
}

/// Adds and wraps around, since a bad message can put anything in an operand.
template <class T>
T add(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        return static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
    } else {
        return a + b;
    }
}

inline std::int64_t subtract(std::int64_t a, std::int64_t b) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) - static_cast<std::uint64_t>(b));
}

inline std::int64_t multiply(std::int64_t a, std::int64_t b) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
}

/// Returns a / b, or 0 if b is.
template <class T>
T quotient(T a, T b) {
    if (std::is_signed_v<T> && b == static_cast<T>(-1)) return static_cast<T>(0 - static_cast<std::uint64_t>(a));
    return b == 0 ? 0 : a / b;
}

/// Returns a % b, or 0 if b is.
template <class T>
T modulus(T a, T b) {
    return b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1)) ? 0 : a % b;
}

template <class T>
T shift_left(T n, std::uint64_t count) {
    return count >= 64 ? 0 : static_cast<T>(static_cast<std::uint64_t>(n) << count);
}

template <class T>
T shift_right(T n, std::uint64_t count) {
    return count >= 64 ? n >> 63 >> 1 : n >> count;
}

/// Of floats, it is NaN if either is, and -0 is less than 0.
template <class T>
T lesser(T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
        if (std::isnan(a) || (a == b && std::signbit(a))) return a;
    }
    return a < b ? a : b;
}

template <class T>
T greater(T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
        if (std::isnan(a) || (a == b && !std::signbit(a))) return a;
    }
    return b < a ? a : b;
}

template <class List, class Part>
auto sum_of(const List& list, Part part) {
    decltype(part(list.front())) total = 0;
    for (const auto& item : list) total = add(total, part(item));
    return total;
}

/// An integer of 128 bits, for arithmetic whose result may be negative or may need all of a uint64_t.
struct Wide {
    std::int64_t high = 0;
    std::uint64_t low = 0;

    template <class T>
    static Wide of(T n) {
        return {std::is_signed_v<T> && static_cast<std::int64_t>(n) < 0 ? -1 : 0, static_cast<std::uint64_t>(n)};
    }
    static Wide too_wide() { return {1, 0}; }
    static Wide with_sign(bool negative, std::uint64_t size) { return negative ? -of(size) : of(size); }

    /// Returns the whole part of a float.
    static Wide of_float(double v) {
        if (v >= 0 && v < 0x1p64) return of(static_cast<std::uint64_t>(v));
        if (v < 0 && v >= -0x1p63) return of(static_cast<std::int64_t>(v));
        return too_wide();
    }

    /// Returns the number that decimal text spells.
    static Wide of_text(const std::string& text) {
        const char* const end = text.data() + text.size();
        const bool has_sign = text[0] == '-' || text[0] == '+';
        std::uint64_t size = 0;
        const auto parsed = std::from_chars(text.data() + has_sign, end, size);
        if (parsed.ec != std::errc() || parsed.ptr != end || (text[0] == '+' && size >> 63 != 0)) return too_wide();
        return with_sign(text[0] == '-', size);
    }

    /// Reports whether it is in neither an int64_t nor a uint64_t.
    bool overflows() const { return high != 0 && (high != -1 || low >> 63 == 0); }
    std::uint64_t magnitude() const { return high < 0 ? 0 - low : low; }
    double as_float() const { return high < 0 ? -static_cast<double>(magnitude()) : static_cast<double>(low); }
    std::string text() const { return (high < 0 ? "-" : "") + std::to_string(magnitude()); }

    Wide shifted_left(std::uint64_t count) const {
        return count >= 64 && low != 0 ? too_wide() : *this * of(shift_left(std::uint64_t{1}, count));
    }
    Wide shifted_right(std::uint64_t count) const {
        return high < 0 ? of(shift_right(static_cast<std::int64_t>(low), count)) : of(shift_right(low, count));
    }

    Wide operator-() const { return Wide{} - *this; }
    Wide operator~() const { return {~high, ~low}; }
    Wide operator+(Wide m) const { return {high + m.high + (low + m.low < low), low + m.low}; }
    Wide operator-(Wide m) const { return {high - m.high - (low < m.low), low - m.low}; }
    Wide operator*(Wide m) const {
        if (m.magnitude() != 0 && magnitude() > ~std::uint64_t{0} / m.magnitude()) return too_wide();
        return with_sign(high != m.high, magnitude() * m.magnitude());
    }
    Wide operator/(Wide m) const { return with_sign(high != m.high, quotient(magnitude(), m.magnitude())); }
    Wide operator%(Wide m) const { return with_sign(high < 0, modulus(magnitude(), m.magnitude())); }
    Wide operator&(Wide m) const { return {high & m.high, low & m.low}; }
    Wide operator|(Wide m) const { return {high | m.high, low | m.low}; }
    Wide operator^(Wide m) const { return {high ^ m.high, low ^ m.low}; }
    bool operator==(Wide m) const { return high == m.high && low == m.low; }
    bool operator!=(Wide m) const { return !(*this == m); }
    bool operator<(Wide m) const { return high != m.high ? high < m.high : low < m.low; }
    bool operator>(Wide m) const { return m < *this; }
    bool operator<=(Wide m) const { return !(m < *this); }
    bool operator>=(Wide m) const { return !(*this < m); }
};

/// Stops at the first total that overflows.
template <class List, class Part>
Wide wide_sum_of(const List& list, Part part) {
    Wide total;
    for (auto item = list.begin(); item != list.end() && !total.overflows(); ++item) total = total + part(*item);
    return total;
}
