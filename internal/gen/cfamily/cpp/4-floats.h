template <class To, class From>
To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

/// Multiplies and rounds. A compiler may otherwise fuse a product with a sum, and get other bits than pktool.
template <class T>
T product(T a, T b) {
    const volatile T rounded = a * b;
    return rounded;
}

/// Reports whether an operation on two finite numbers gave an infinite result.
inline bool float_overflows(double result, double a, double b) { return std::isinf(result) && !std::isinf(a) && !std::isinf(b); }

template <class List, class Part>
bool sum_overflows(const List& list, Part part) {
    double total = 0;
    for (const auto& item : list) {
        const double next = part(item);
        if (float_overflows(total + next, total, next)) return true;
        total += next;
    }
    return false;
}

/// Returns the bits of the nearest float. A NaN keeps its payload, which a conversion may not.
inline std::uint32_t narrowed_bits(double v) {
    const auto raw = wire::bit_cast<std::uint64_t>(v);
    const std::uint64_t payload = raw >> 29 & 0x7fffff;
    if (std::isnan(v) && payload != 0) return static_cast<std::uint32_t>(raw >> 63 << 31 | 0x7f800000 | payload);
    return wire::bit_cast<std::uint32_t>(static_cast<float>(v));
}

/// Returns the exact value of an IEEE 754 half.
inline float float_of_half(std::uint32_t half) {
    const std::uint32_t sign = half >> 15 << 31, exponent = half >> 10 & 0x1f, fraction = half & 0x3ff;
    const float subnormal = static_cast<float>(fraction) * 0x1p-24f;
    if (exponent == 0) return wire::bit_cast<float>(sign | wire::bit_cast<std::uint32_t>(subnormal));
    return wire::bit_cast<float>(sign | (exponent == 0x1f ? 0xff : exponent + 112) << 23 | fraction << 13);
}

/// Returns the nearest half, with ties to even. Magnitudes from 65520 become infinite.
inline std::uint16_t half_of_double(double v) {
    const auto raw = wire::bit_cast<std::uint64_t>(v);
    const auto sign = static_cast<int>(raw >> 63 << 15);
    if (std::isnan(v)) return static_cast<std::uint16_t>(sign | 0x7e00 | static_cast<int>(raw >> 42 & 0x3ff));
    if (std::abs(v) >= 65520) return static_cast<std::uint16_t>(sign | 0x7c00);
    const int exponent = (std::max)(static_cast<int>(raw >> 52 & 0x7ff) - 1023, -14);
    // The leading bit of the rounded fraction carries into the exponent.
    const auto fraction = static_cast<int>(std::nearbyint(std::ldexp(std::abs(v), 10 - exponent)));
    return static_cast<std::uint16_t>(sign | (((exponent + 14) << 10) + fraction));
}

/// A NaN that was read from a half keeps its bits.
inline std::uint16_t half_of_float(float v) {
    const auto raw = wire::bit_cast<std::uint32_t>(v);
    const std::uint32_t payload = raw >> 13 & 0x3ff;
    return std::isnan(v) && payload != 0 ? static_cast<std::uint16_t>(raw >> 31 << 15 | 0x7c00 | payload) : half_of_double(v);
}

/// The schema type float(min, max, resolution): a range of floats as the codes 0 to `steps`.
struct Quantizer {
    float least, span;
    std::uint32_t steps;

    std::uint32_t code(float v) const {
        const float share = (v - least) / span;
        if (!(share > 0)) return 0;
        const float rounded = product((std::min)(share, 1.0f), static_cast<float>(steps)) + 0.5f;
        return static_cast<std::uint32_t>((std::min)(static_cast<std::uint64_t>(rounded), std::uint64_t{steps}));
    }

    float value(std::uint32_t n) const { return product(static_cast<float>(n) / static_cast<float>(steps), span) + least; }
    bool same(float a, float b) const { return !std::isnan(a) && !std::isnan(b) && code(a) == code(b); }
};

/// A step and an offset as whole numbers of 1 / `unit`, so that step 115 of 0.01 is 1.15 and not 1.1500000000000001.
struct Decimal {
    double step, offset, unit;

    /// Returns the double that is nearest to some steps and the offset.
    double value(bool negative, std::uint64_t count) const {
        const double steps = (negative ? -static_cast<double>(count) : static_cast<double>(count)) * step;
        if (std::abs(steps) + std::abs(offset) < 0x1p53) return (steps + offset) / unit;
        // The sum in 128 bits, taken with the sign of the steps.
        const auto factor = static_cast<std::uint64_t>(std::abs(step)), extra = static_cast<std::uint64_t>(std::abs(offset));
        const std::uint64_t middle = (count >> 32) * (factor & 0xffffffff) + ((count & 0xffffffff) * (factor & 0xffffffff) >> 32);
        const std::uint64_t carried = (count & 0xffffffff) * (factor >> 32) + (middle & 0xffffffff);
        std::uint64_t high = (count >> 32) * (factor >> 32) + (middle >> 32) + (carried >> 32), low = count * factor;
        if ((offset < 0) == (steps < 0)) {
            low += extra;
            high += low < extra;
        } else if (high == 0 && low <= extra) {
            return (steps + offset) / unit;
        } else {
            high -= low < extra;
            low -= extra;
        }
        return std::copysign(divided(high, low), steps);
    }

    /// Divides a number that is not zero by the unit, bit by bit, so that the result is rounded once.
    double divided(std::uint64_t high, std::uint64_t low) const {
        int exponent = 0;
        const auto divisor = static_cast<std::uint64_t>(std::ldexp(std::frexp(unit, &exponent), 53));
        std::uint64_t result = 0, rest = 0;
        for (exponent = 128 + 53 - exponent; result >> 61 == 0; --exponent) {
            rest = rest << 1 | high >> 63;
            high = high << 1 | low >> 63;
            low <<= 1;
            result = result << 1 | rest / divisor;
            rest %= divisor;
        }
        return std::ldexp(static_cast<double>(result | ((rest | high | low) != 0)), exponent);
    }
};

/// The schema type scaled<T>(step, offset), for an integer of `least` to `most`.
template <class T>
struct Scale {
    double step, offset;
    T least, most;
    bool clamps;
    Decimal exact;  ///< if its unit is not zero

    double value(T n) const {
        if (exact.unit == 0) return product(static_cast<double>(n), step) + offset;
        const bool negative = static_cast<double>(n) < 0;
        return exact.value(negative, negative ? 0 - static_cast<std::uint64_t>(n) : static_cast<std::uint64_t>(n));
    }

    /// Finds the nearest integer, and reports whether the type can carry the number.
    bool nearest(double v, T& n) const {
        const double steps = std::round((v - offset) / step);
        const bool inside = steps > static_cast<double>(least) && steps < static_cast<double>(most);
        n = inside ? static_cast<T>(steps) : steps >= static_cast<double>(most) ? most : least;
        if (std::abs(steps) + std::abs(offset / step) > 0x1p48 && !(inside && value(n) == v) && search(v, n)) return true;
        return inside || (!std::isnan(v) && (clamps || steps == static_cast<double>(n) || value(n) == v));
    }

    /// Looks for an integer of exactly a number, where there are so many steps that dividing can miss it.
    bool search(double v, T& n) const {
        T low = least, high = most;
        while (low < high) {
            const auto middle = static_cast<T>((low & high) + ((low ^ high) >> 1));
            const double there = value(middle);
            if (there != v && (there < v) == (step > 0)) {
                low = static_cast<T>(middle + 1);
            } else {
                high = middle;
            }
        }
        if (value(low) == v) n = low;
        return value(low) == v;
    }

    T raw(Writer& w, double v) const {
        T n = 0;
        if (nearest(v, n)) return n;
        w.reject(v, " is outside ", lesser(value(least), value(most)), " to ", greater(value(least), value(most)));
        return n;
    }

    double rounded(double v) const {
        T n = 0;
        nearest(v, n);
        return value(n);
    }

    bool same(double a, double b) const {
        T first = 0, second = 0;
        return nearest(a, first) && nearest(b, second) && first == second;
    }
};

/// A rotation as the schema type quat(width) sends it: the index of its largest component, and a code for each other.
struct PackedRotation {
    using Parts = std::array<double, 4>;
    static constexpr double sqrt2 = 1.4142135623730951;

    std::size_t largest = 3;
    std::array<std::uint64_t, 3> codes{};

    /// The last of several that are equal but for rounding.
    static std::size_t largest_of(const Parts& q) {
        std::size_t best = 3;
        for (std::size_t i = 3; i-- > 0;) {
            if (std::abs(q[i]) * 0.999999999999 > std::abs(q[best])) best = i;
        }
        return best;
    }

    /// Reports whether the components are finite. Packing what was unpacked gives the same codes, which a delta relies on.
    bool pack(Parts q, int width) {
        if (!std::all_of(q.begin(), q.end(), [](double part) { return std::isfinite(part); })) return false;
        largest = largest_of(q);
        int exponent = 0;  // scaling by a power of two is exact, and keeps the squares from overflowing or vanishing
        std::frexp(q[largest], &exponent);
        double squares = 0;
        for (std::size_t i = 4; i-- > 0;) {
            q[i] = std::ldexp(q[i], -exponent);
            squares += product(q[i], q[i]);
        }
        const auto middle = static_cast<double>(low_bits(width - 1));
        const double scale = squares > 0 ? std::copysign(sqrt2 * middle / std::sqrt(squares), q[largest]) : 0;
        for (std::size_t i = 0; i < 3; ++i) {
            const double steps = std::round(q[i + (i >= largest)] * scale);
            codes[i] = static_cast<std::uint64_t>(std::clamp(steps, -middle, middle) + middle);
        }
        // Rounding can make another component the largest. That one then takes a step towards zero.
        for (int tries = 0; tries < 6; ++tries) {
            const std::size_t rival = largest_when_read(width);
            if (rival == largest) break;
            std::uint64_t& code = codes[rival - (rival > largest)];
            code = static_cast<double>(code) > middle ? code - 1 : code + 1;
        }
        return true;
    }

    /// Up to 20 bits, a reader gets floats.
    std::size_t largest_when_read(int width) const {
        Parts q{};
        unpack(q, width);
        if (largest_of(q) != largest || width > 20) return largest_of(q);
        for (double& part : q) part = static_cast<float>(part);
        return largest_of(q);
    }

    /// Reports whether a unit quaternion has these codes.
    bool unpack(Parts& q, int width) const {
        const auto middle = static_cast<double>(low_bits(width - 1));
        double squares = 0;
        for (std::size_t i = 0; i < 3; ++i) {
            if (static_cast<double>(codes[i]) > 2 * middle) return false;
            const double part = (static_cast<double>(codes[i]) - middle) / (sqrt2 * middle);
            q[i + (i >= largest)] = part;
            squares += product(part, part);
        }
        q[largest] = std::sqrt((std::max)(1 - squares, 0.0));
        return squares <= 1.001;
    }
};

template <class T>
struct Quaternion {
    T x = 0, y = 0, z = 0, w = 0;

    void write(Writer& writer, int width) const {
        PackedRotation packed;
        if (!packed.pack({x, y, z, w}, width)) writer.reject("a rotation must be finite");
        writer.bits(packed.largest, 2);
        for (const std::uint64_t code : packed.codes) writer.bits(code, width);
    }

    void read(Reader& reader, int width) {
        const int at = reader.position();
        PackedRotation packed;
        packed.largest = static_cast<std::size_t>(reader.bits(2));
        for (std::uint64_t& code : packed.codes) code = reader.bits(width);
        PackedRotation::Parts q{};
        if (!packed.unpack(q, width)) reader.fail(ErrorKind::Range, at, "no unit quaternion has these three components");
        *this = {static_cast<T>(q[0]), static_cast<T>(q[1]), static_cast<T>(q[2]), static_cast<T>(q[3])};
    }

    bool same(const Quaternion& other, int width) const {
        PackedRotation a, b;
        return a.pack({x, y, z, w}, width) && b.pack({other.x, other.y, other.z, other.w}, width) && a.largest == b.largest &&
               a.codes == b.codes;
    }
};
