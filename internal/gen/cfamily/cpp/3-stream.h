enum class ErrorKind {
    Truncated,  ///< the input ends inside a value
    Range,      ///< the bits hold a value that the type forbids
    Constant,   ///< a constant field or padding has another value
    Checksum,   ///< a hash does not match
    Check,      ///< a check, a derived field or an expression fails
    Trailing,   ///< input is left over
    Limit,      ///< a limit on size, nesting or work is exceeded
    State,      ///< a baseline or table entry was never seen
    Value,      ///< a value cannot be written
};

/// Where and why a message could not be read or written.
struct Error {
    ErrorKind kind = ErrorKind::Truncated;
    std::string path;  ///< such as entities[3].health; empty for the whole message
    int bit = 0;       ///< from the start of the message
    std::string message;

    std::string text() const { return (path.empty() ? "" : path + ": ") + "bit " + std::to_string(bit) + ": " + message; }
};

/// Returns a part of an error's message.
template <class T>
std::string shown(const T& part) {
    if constexpr (std::is_convertible_v<T, std::string>) {
        return part;
    } else if constexpr (std::is_same_v<T, bool>) {
        return part ? "true" : "false";
    } else if constexpr (std::is_enum_v<T>) {
        return std::to_string(static_cast<std::underlying_type_t<T>>(part));
    } else if constexpr (std::is_floating_point_v<T>) {
        char digits[32];
        std::snprintf(digits, sizeof digits, "%.*g", std::is_same_v<T, float> ? 7 : 15, static_cast<double>(part));
        return digits;
    } else if constexpr (std::is_integral_v<T>) {
        return std::to_string(part);
    } else {
        return part.text();
    }
}

inline std::string in_hex(std::uint64_t n) {
    char digits[16];
    return "0x" + std::string(digits, std::to_chars(digits, digits + sizeof digits, n, 16).ptr);
}

/// Makes text from a packet safe to log.
inline std::string in_quotes(const std::string& text) {
    std::string result = "\"";
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (byte < ' ' || byte > '~' || c == '"' || c == '\\') {
            result += {'\\', 'x', "0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
        } else {
            result += c;
        }
    }
    return result + '"';
}

enum class BitOrder { LsbFirst, MsbFirst };

/// Bytes that belong to someone else, as bits in an order. Those past the end are zero.
struct BitView {
    const std::uint8_t* data = nullptr;
    std::size_t size = 0;
    BitOrder order = BitOrder::LsbFirst;

    /// Returns eight bytes, the first in the low bits.
    std::uint64_t word(std::size_t at) const {
        using Word = std::uint64_t;
        if (PKTOOL_SELDOM(at + 8 > size)) {
            Word rest = 0;
            for (std::size_t i = size; i > at; --i) rest = rest << 8 | data[i - 1];
            return rest;
        }
        const std::uint8_t* const b = data + at;
        return Word{b[0]} | Word{b[1]} << 8 | Word{b[2]} << 16 | Word{b[3]} << 24 |
               Word{b[4]} << 32 | Word{b[5]} << 40 | Word{b[6]} << 48 | Word{b[7]} << 56;
    }

    /// These return 57 bits from a position: in the low bits, and in the high bits.
    std::uint64_t window(int at) const { return word(static_cast<unsigned>(at) / 8) >> (at & 7); }
    std::uint64_t window_msb(int at) const { return swap_bytes(word(static_cast<unsigned>(at) / 8), 64) << (at & 7); }

    std::uint64_t peek(int at, int width) const {
        const bool msb = order == BitOrder::MsbFirst;
        if (width <= 57) return msb ? window_msb(at) >> 1 >> (63 - width) : window(at) & low_bits(width);
        if (msb) return window_msb(at) >> 32 << (width - 32) | window_msb(at + 32) >> (96 - width);
        return (window(at) & low_bits(32)) | (window(at + 32) & low_bits(width - 32)) << 32;
    }

    /// Replaces some bytes or text by bits from a position. Zeros fill the last byte.
    template <class Text>
    void copy(int at, int bits, Text& to) const {
        to.resize(static_cast<std::size_t>((bits + 7) / 8));
        for (auto& byte : to) {
            const int width = (std::min)(bits, 8);
            byte = static_cast<typename Text::value_type>(peek(at, width) << (order == BitOrder::MsbFirst ? 8 - width : 0));
            at += width;
            bits -= width;
        }
    }
};

/// Where a field lies, in bits. Its length prefix, if it has one, lies from `begin` to `start`.
struct Extent {
    int begin = 0, start = 0, end = 0;

    /// Moves it if it lies after the end of a field that has grown.
    void shift(int from, int by) {
        if (begin >= from) *this = {begin + by, start + by, end + by};
    }
};

/// What a reader and a writer share. The first failure sticks: later calls do nothing and give zero.
class Stream {
public:
    static constexpr int max_bytes = 32 << 20;  ///< in a message
    static constexpr int max_depth = 128;       ///< levels of a recursive type

    /// The most items in all of a message's lists. An item may take a bit on the wire and far more in memory, so a server
    /// should lower it to what its messages need.
    int max_items = 1 << 20;

    bool ok() const { return !failed_; }

    /// The first failure, unless `ok`.
    const Error& error() const { return error_; }

    /// The position in bits.
    int position() const { return position_; }

    // The rest is for generated code.

    template <class... Parts>
    PKTOOL_COLD void fail(ErrorKind kind, int bit, Parts... message) {
        if (failed_) return;
        failed_ = true;
        error_ = {kind, "", bit, (shown(message) + ...)};
    }

    /// Reports whether anything has failed, and if so puts a step before the error's path, with indexes in its brackets.
    template <class... Indexes>
    bool failed(const char* step, Indexes... indexes) {
        if (PKTOOL_SELDOM(failed_)) prepend(step, {indexes...});
        return failed_;
    }

    int region_start() const { return start_; }
    int padding(int bytes, int from) const {
        const int unit = 8 * std::clamp(bytes, 1, max_bytes);
        return (unit - (position_ - from) % unit) % unit;
    }

    bool begin(BitOrder order) {
        if (order != view_.order) change_order(order);
        return !PKTOOL_SELDOM(failed_);
    }

    bool count_items(std::uint64_t count) {
        if (count > static_cast<std::uint64_t>((std::max)(max_items - items_, 0))) {
            fail(ErrorKind::Limit, position_, "the message has more than the limit of ", max_items, " items");
        } else {
            items_ += static_cast<int>(count);
        }
        return ok();
    }

    /// Enters a recursive type for as long as the result lives.
    auto descend() {
        if (++depth_ > max_depth) fail(ErrorKind::Limit, position_, "the value is nested deeper than the limit of ", max_depth);
        return AtExit([this] { --depth_; });
    }

    /// Calls a function when the result's scope ends, if something has failed by then.
    template <class Body>
    auto on_failure(Body body) {
        return AtExit([this, body] {
            if (failed_) body();
        });
    }

protected:
    BitView view_;
    int position_ = 0, start_ = 0, items_ = 0, depth_ = 0;
    bool failed_ = false;
    Error error_;

    void restart() {
        view_.order = BitOrder::LsbFirst;
        position_ = start_ = items_ = 0;
        failed_ = false;
    }

private:
    PKTOOL_COLD void change_order(BitOrder order) {
        if (position_ % 8 != 0) return fail(ErrorKind::Check, position_, "the bit order changes in the middle of a byte");
        view_.order = order;
    }

    PKTOOL_COLD void prepend(const char* name, std::initializer_list<int> indexes) {
        std::string step = name;
        for (const int index : indexes) step.insert(step.find("[]") + 1, std::to_string(index));
        if (!step.empty() && !error_.path.empty() && error_.path[0] != '[') step += '.';
        error_.path.insert(0, step);
    }
};

/// One of several fields that are read under one check of the bounds.
struct RunField {
    const char* name;
    int width;
};

/// Reads one message at a time, from bytes that it does not own.
class Reader : public Stream {
public:
    /// The message's side table, if it has variants.
    std::vector<Variant> variants;

    Reader() = default;
    Reader(const void* data, std::size_t size) { reset(data, size); }

    void reset(const void* data, std::size_t size) {
        restart();
        if (size > max_bytes) fail(ErrorKind::Limit, 0, "the message is larger than the limit of ", max_bytes, " bytes");
        view_.data = static_cast<const std::uint8_t*>(data);
        view_.size = ok() ? size : 0;
        end_ = 8 * static_cast<int>(view_.size);
        exact_ = false;
    }

    /// Ends the message, and reports whether it was good. A whole byte that is left over is a failure.
    bool finish() {
        if (left() >= 8) fail(ErrorKind::Trailing, position_, left() / 8, left() < 16 ? " byte is" : " bytes are", " left over");
        return ok();
    }

    // The rest is for generated code.

    struct Bookmark {
        int position;
        BitOrder order;
    };

    const BitView& view() const { return view_; }
    int left() const { return end_ - position_; }

    /// The check of the bounds that every read goes through.
    bool need(std::uint64_t count, int unit_bits = 1) {
        const auto unit = static_cast<std::uint64_t>(unit_bits);
        if (unit != 0 && (count >> 32 != 0 || count * unit > static_cast<std::uint64_t>(left()))) fail_short(count, unit);
        return ok();
    }

    int span(std::uint64_t count, int unit_bits) { return need(count, unit_bits) ? static_cast<int>(count) * unit_bits : 0; }
    void skip(int bits) { position_ += span(static_cast<std::uint64_t>(bits), 1); }

    std::uint64_t bits(int width) {
        if (!need(static_cast<std::uint64_t>(width))) return 0;
        position_ += width;
        return view_.peek(position_ - width, width);
    }

    bool flag() { return bits(1) != 0; }
    std::int64_t signed_bits(int width) { return sign_extend(bits(width), width); }

    std::int64_t ranged(std::int64_t least, std::int64_t most) {
        const int at = position_;
        const auto steps = static_cast<std::uint64_t>(subtract(most, least));
        const std::uint64_t raw = bits(bit_length(steps));
        if (raw > steps) fail(ErrorKind::Range, at, least, " + ", raw, " is outside int(", least, ", ", most, ")");
        return ok() ? add(least, static_cast<std::int64_t>(raw)) : 0;
    }

    std::uint64_t varint() {
        const int at = position_;
        std::uint64_t n = 0;
        for (int shift = 0;; shift += 7) {
            const std::uint64_t group = bits(8);
            if (shift == 63 && group > 1) fail(ErrorKind::Range, at, "the varint does not fit in 64 bits");
            n |= (group & 0x7f) << shift;
            if (group < 0x80 || !ok()) return ok() ? n : 0;
        }
    }

    std::int64_t svarint() {
        const std::uint64_t raw = varint();
        return static_cast<std::int64_t>(raw >> 1 ^ (0 - (raw & 1)));
    }

    /// Replaces some bytes or text by the next units.
    template <class Text>
    void read(Text& text, std::uint64_t count, int unit_bits = 8) {
        const int size = span(count, unit_bits);
        view_.copy(position_, size, text);
        position_ += size;
    }

    void align() {
        const int at = position_;
        if (bits(padding(1, start_)) != 0) fail(ErrorKind::Constant, at, "the alignment bits are not zero");
    }

    // A run is cut out of windows, which may reach past the region. Then `advance` checks that it was all there.

    std::uint64_t window(int offset) const { return view_.window(position_ + offset); }
    std::uint64_t window_msb(int offset) const { return view_.window_msb(position_ + offset); }

    bool advance(int bits) {
        if (PKTOOL_SELDOM(bits > left())) return false;
        position_ += bits;
        return true;
    }

    /// Passes over the first fields of a run, and fails at the first that is not there.
    PKTOOL_COLD bool reach(const RunField* run, std::size_t fields) {
        for (std::size_t i = 0; i < fields; ++i) {
            skip(run[i].width);
            if (failed(run[i].name)) return false;
        }
        return true;
    }

    /// Fails at a field of a run that has a bad value, or before it if the region ends first.
    template <class... Parts>
    PKTOOL_COLD void refuse(const RunField* run, std::size_t field, ErrorKind kind, Parts... message) {
        if (!reach(run, field + 1)) return;
        fail(kind, position_ - run[field].width, message...);
        failed(run[field].name);
    }

    /// Returns how many items to make room for. If the bits cannot hold the claimed count, that is one more than they
    /// can, so that the failure names an item.
    int item_count(std::uint64_t claimed, int least_item_bits) {
        if (claimed > 1 << 16) {
            need(claimed, least_item_bits);
        } else if (static_cast<int>(claimed) * least_item_bits > left()) {
            claimed = static_cast<std::uint64_t>(left() / least_item_bits + 1);
        }
        return count_items(claimed) ? static_cast<int>(claimed) : 0;
    }

    /// Returns how many whole units lie before the region's last bytes.
    std::uint64_t rest(std::uint64_t last_bytes, int unit_bits) {
        return static_cast<std::uint64_t>((left() - span(last_bytes, 8)) / unit_bits);
    }

    /// Reports whether another item of a list that runs to a bit follows, and counts it.
    bool more(int end, int least_item_bits) {
        const int bits = end - position_;
        return bits > 0 && (bits >= 8 || exact_ || bits >= least_item_bits) && count_items(1);
    }

    /// Fails unless an item has taken some bits, and none past the end of its list.
    void took(int begin, int end) {
        if (position_ == begin) fail(ErrorKind::Limit, begin, "the item takes no bits, so the list would never end");
        if (position_ > end) fail(ErrorKind::Truncated, begin, "need ", position_ - begin, " bits, have ", end - begin);
    }

    Bookmark bookmark() const { return {position_, view_.order}; }

    void rewind(Bookmark to) {
        if (!ok()) return;
        position_ = to.position;
        view_.order = to.order;
    }

    /// Reports whether an until list ends with what was read as its mark, and takes that back if not.
    /// A long form that is cut short is no mark, as long as a short one would fit.
    bool ends_list(Bookmark before, bool is_mark, int least_bits) {
        const bool cut = error_.kind == ErrorKind::Truncated && end_ - before.position < (std::max)(least_bits, 1);
        if (ok() ? is_mark : cut || error_.kind == ErrorKind::Limit) return true;
        failed_ = false;
        rewind(before);
        return false;
    }

    /// Calls a function in a region of the next bits, which it must fill: exactly, or else but for the spare bits of a byte.
    template <class Body>
    void within(int bits, bool exact, Body body) {
        if (!need(static_cast<std::uint64_t>(bits))) return;
        const int start = std::exchange(start_, position_), end = std::exchange(end_, position_ + bits);
        const bool was_exact = std::exchange(exact_, exact);
        body();
        if (exact && left() > 0) fail(ErrorKind::Trailing, position_, left(), " bits are left over");
        if (finish()) position_ = end_;
        start_ = start;
        end_ = end;
        exact_ = was_exact;
    }

    /// Calls a function on the bytes of a layer that began at a bit.
    template <class Body>
    void in_layer(const Bytes& layer, int at, Body body) {
        if (ok() && !read_instead(layer, body)) error_.bit = at;
    }

    /// Calls a function on the next bits, last byte first.
    template <class Body>
    void in_reverse(int bits, Body body) {
        const int at = position_;
        if (at % 8 != 0) fail(ErrorKind::Check, at, "a reversed region must begin on a byte boundary");
        Bytes region;
        read(region, static_cast<std::uint64_t>(bits), 1);
        std::reverse(region.begin(), region.end());
        if (ok() && !read_instead(region, body)) error_.bit = at + (std::max)(bits - 8 - (error_.bit & ~7) + (error_.bit & 7), 0);
    }

    /// Makes it a reader of some bits of a view.
    void reset(const BitView& view, int from, int to) {
        reset(view.data, view.size);
        view_.order = view.order;
        position_ = from;
        end_ = to;
    }

private:
    int end_ = 0;         // of the region
    bool exact_ = false;  // the region is measured in bits, so it has no spare ones

    PKTOOL_COLD void fail_short(std::uint64_t count, std::uint64_t unit) {
        const std::string bits = count >> 32 != 0 ? shown(count) + " times " + shown(unit) : shown(count * unit);
        fail(ErrorKind::Truncated, position_, "need ", bits, bits == "1" ? " bit" : " bits", ", have ", left());
    }

    template <class Body>
    bool read_instead(const Bytes& bytes, Body body) {
        const BitView outer = std::exchange(view_, BitView{bytes.data(), bytes.size(), view_.order});
        const int at = std::exchange(position_, 0), end = std::exchange(end_, 8 * length(bytes));
        within(end_, false, body);
        view_ = outer;
        position_ = at;
        end_ = end;
        return ok();
    }
};

/// Writes one message at a time, into a buffer that it owns and reuses.
class Writer : public Stream {
public:
    /// The message's side table, if it has variants.
    std::vector<Variant> variants;

    /// Empties it for the next message.
    void reset() {
        restart();
        variants.clear();
        endings_.clear();
    }

    /// Ends the message, and reports whether it could be written.
    bool finish() {
        end_region(false);
        return ok();
    }

    /// What was written, with zeros filling the last byte. It is valid until the next write.
    const std::uint8_t* data() const { return buffer_.data() + origin_; }
    std::size_t size() const { return static_cast<std::size_t>((position_ + 7) / 8); }

    // The rest is for generated code.

    BitView view() const { return {data(), size(), view_.order}; }

    template <class... Parts>
    PKTOOL_COLD void reject(Parts... message) {
        fail(ErrorKind::Value, position_, message...);
    }

    void bits(std::uint64_t n, int width) {
        if (n > low_bits(width)) reject(n, " is outside u", width);
        if (make_room(width)) put(n, width);
    }

    /// Writes one bit and returns it, unless something has failed.
    bool flag(bool set) {
        bits(set, 1);
        return set && ok();
    }

    void signed_bits(std::int64_t n, int width) {
        const std::uint64_t raw = static_cast<std::uint64_t>(n) & low_bits(width);
        if (sign_extend(raw, width) != n) reject(n, " is outside i", width);
        bits(raw, width);
    }

    void ranged(std::int64_t n, std::int64_t least, std::int64_t most) {
        if (n < least || n > most) reject(n, " is outside int(", least, ", ", most, ")");
        bits(static_cast<std::uint64_t>(subtract(n, least)), bit_length(static_cast<std::uint64_t>(subtract(most, least))));
    }

    void varint(std::uint64_t n) {
        for (; n >= 0x80; n >>= 7) bits((n & 0x7f) | 0x80, 8);
        bits(n, 8);
    }

    void svarint(std::int64_t n) { varint(static_cast<std::uint64_t>(n) << 1 ^ static_cast<std::uint64_t>(n >> 63)); }

    /// Writes the first bits of some bytes or text.
    template <class Text>
    void write(const Text& text, int bits) {
        if (bits > 8 * length(text)) reject(text.size(), " bytes do not hold ", bits, " bits");
        if (make_room(bits)) put({reinterpret_cast<const std::uint8_t*>(text.data()), text.size(), view_.order}, bits);
    }

    template <class Text>
    void write(const Text& text) {
        write(text, 8 * length(text));
    }

    void zeros(int bits) {
        if (make_room(bits)) put(BitView{}, bits);
    }

    void align() { zeros(padding(1, start_)); }

    /// Notes the end of a value that a reader takes to run up to the region's last bytes. The unit is the fewest bits that
    /// it would take for more of the value, or 0 if it looks only at whole bytes.
    void ends_here(int last_bytes, int unit) { endings_.push_back({position_, last_bytes, unit}); }

    /// Refuses a region that a reader would divide elsewhere. An exact one is measured in bits, so it has no spare ones.
    void end_region(bool exact) {
        const int end = exact ? position_ : (position_ + 7) & ~7;
        for (std::size_t i = first_ending_; i < endings_.size(); ++i) {
            const Ending& e = endings_[i];
            const int after = end - e.position, spare = after % 8;
            if (after / 8 != e.last_bytes || (e.unit > 0 && (spare >= e.unit || (exact && spare > 0)))) {
                reject("a value that runs to the last ", e.last_bytes, " bytes of its region is followed by ", after, " bits");
            }
        }
        endings_.resize(first_ending_);
    }

    /// Calls a function that writes a region whose size has to go before it, and sets what it wrote aside.
    template <class Body>
    void aside(Body body) {
        aside_.clear();
        aside_bits_ = 0;
        if (!ok()) return;
        const std::size_t origin = std::exchange(origin_, origin_ + size());
        const std::size_t first_ending = std::exchange(first_ending_, endings_.size());
        const int at = std::exchange(position_, 0), start = std::exchange(start_, 0);
        const BitOrder order = view_.order;
        body();
        if (!finish()) error_.bit += at;
        aside_.assign(data(), data() + size());
        aside_bits_ = std::exchange(position_, at);
        aside_order_ = std::exchange(view_.order, order);
        origin_ = origin;
        first_ending_ = first_ending;
        start_ = start;
    }

    Bytes& aside_bytes() { return aside_; }
    int aside_bits() const { return aside_bits_; }

    /// Fills in a field that depends on later ones: what a function writes replaces the zeros that stood for it.
    template <class Body>
    void patch(Extent field, Body body) {
        if (!ok()) return;
        aside(body);
        if (!ok()) error_.bit = field.begin;
        const int growth = aside_bits_ - (field.end - field.begin);
        if (make_room((std::max)(growth, 0) + 8)) replace(field, growth);
    }

    /// Calls a function that reads a value of no bits, and takes over its failure.
    template <class Body>
    void read_nothing(Body body) {
        Reader r;
        body(r);
        if (r.ok() || !ok()) return;
        fail(r.error().kind == ErrorKind::Range ? ErrorKind::Value : r.error().kind, position_, r.error().message);
        error_.path = r.error().path;
    }

private:
    struct Ending {
        int position, last_bytes, unit;
    };

    Bytes buffer_, aside_, moved_;
    std::size_t origin_ = 0;  // the byte at which the message begins, or the region that is being set aside
    int aside_bits_ = 0;
    BitOrder aside_order_ = BitOrder::LsbFirst;
    std::vector<Ending> endings_;
    std::size_t first_ending_ = 0;  // of the current region

    // The check of the bounds that every write goes through. It leaves room for put's eight bytes.
    bool make_room(int bits) {
        if (bits < 0 || bits > 8 * max_bytes - position_) {
            fail(ErrorKind::Limit, position_, "the message is larger than the limit of ", max_bytes, " bytes");
        }
        if (!ok()) return false;
        const std::size_t needed = origin_ + static_cast<std::size_t>((position_ + bits) / 8) + 8;
        if (needed > buffer_.size()) buffer_.resize((std::max)(needed, 2 * buffer_.size()));
        return true;
    }

    // Appends a number that fits its width, and clears the bytes that follow.
    void put(std::uint64_t n, int width) {
        const bool msb = view_.order == BitOrder::MsbFirst;
        if (width > 56) {
            put(msb ? n >> 32 : n & low_bits(width - 32), width - 32);
            return put(msb ? n & low_bits(32) : n >> (width - 32), 32);
        }
        std::uint8_t* const b = buffer_.data() + origin_ + position_ / 8;
        const int used = position_ % 8;
        const std::uint64_t kept = b[0] & (msb ? ~(0xffu >> used) : low_bits(used));
        const std::uint64_t word = kept | (msb ? swap_bytes(n << 1 << (63 - used - width), 64) : n << used);
        for (int i = 0; i < 8; ++i) b[i] = static_cast<std::uint8_t>(word >> 8 * i);
        position_ += width;
    }

    void put(const BitView& from, int bits) {
        for (int done = 0; done < bits; done += 56) {
            const int width = (std::min)(bits - done, 56);
            put(from.peek(done, width), width);
        }
    }

    // What follows the field moves up to the end of its last byte, since its bits may be in either order.
    void replace(Extent field, int growth) {
        const int end = position_, tail = ((end + 7) & ~7) - field.end;
        const BitOrder order = std::exchange(view_.order, aside_order_);
        view().copy(field.end, tail, moved_);
        position_ = field.begin;
        put(0, 0);
        put({aside_.data(), aside_.size(), aside_order_}, aside_bits_);
        put({moved_.data(), moved_.size(), aside_order_}, tail);
        position_ = end + growth;
        view_.order = order;
    }
};

/// Writes two values, and reports whether both can be written, and as the same bits and variants.
template <class First, class Second>
bool same_on_the_wire(First first, Second second) {
    Writer a, b;
    first(a);
    second(b);
    return a.ok() && b.ok() && a.position() == b.position() && std::equal(a.data(), a.data() + a.size(), b.data()) &&
           a.variants == b.variants;
}

/// Returns the first item of an until list that a reader would take for its mark, or -1.
template <class Test>
int first_mark(const Writer& w, const std::vector<int>& starts, Test is_mark) {
    Reader r;
    return find_item(starts, [&](int start) {
        r.reset(w.view(), start, w.position());
        return is_mark(r) && r.ok();
    });
}

/// Returns how many bits lie before the region's last so many set ones.
inline int bits_before_marks(Reader& r, int marks) {
    int size = r.left(), found = 0;
    while (found < marks && size > 0) found += static_cast<int>(r.view().peek(r.position() + --size, 1));
    if (found < marks) r.fail(ErrorKind::Truncated, r.position(), "need ", marks, " terminating bits, have ", found);
    return size;
}

/// Reads symbols as codes of which none begins another, and writes them.
class PrefixCode {
public:
    /// Takes the bits of each symbol in the order in which they are read; none for one that is never sent.
    PrefixCode(std::initializer_list<const char*> codes) : codes_(codes.begin(), codes.end()), tree_(1) {
        for (std::size_t symbol = 0; symbol < codes_.size(); ++symbol) {
            std::size_t node = 0;
            for (const char* digit = codes_[symbol]; *digit != 0; ++digit) {
                if (tree_[node].next[*digit & 1] == 0) {
                    tree_[node].next[*digit & 1] = tree_.size();
                    tree_.emplace_back();
                }
                node = tree_[node].next[*digit & 1];
            }
            if (node != 0) tree_[node].symbol = static_cast<int>(symbol);
        }
    }

    int read(Reader& r) const {
        int taken = 0;
        for (std::size_t node = 0; r.ok() && taken < r.left();) {
            node = tree_[node].next[r.view().peek(r.position() + taken++, 1)];
            if (tree_[node].symbol >= 0) {
                r.skip(taken);
                return tree_[node].symbol;
            }
            if (node == 0) return refuse(r, taken);
        }
        return refuse(r, r.left() + 1);
    }

    void write(Writer& w, int symbol) const {
        const char* digit = symbol >= 0 && symbol < length(codes_) ? codes_[static_cast<std::size_t>(symbol)] : "";
        if (*digit == 0) w.reject(symbol, " has no code");
        for (; *digit != 0; ++digit) w.flag(*digit == '1');
    }

private:
    struct Node {
        std::size_t next[2] = {0, 0};
        int symbol = -1;
    };

    std::vector<const char*> codes_;
    std::vector<Node> tree_;

    // pktool looks at several bits at a time, and says that bits begin no code only if it has all of those.
    int refuse(Reader& r, int taken) const {
        int looked = (std::min)(10, bit_length(codes_.size()) + 2);
        while (looked < taken) looked += 3;
        if (looked <= r.left()) r.fail(ErrorKind::Range, r.position(), "these bits begin no code");
        r.fail(ErrorKind::Truncated, r.position(), "the ", r.left(), "-bit rest is no whole code");
        return 0;
    }
};

inline bool has_variants(Reader& r, int at, std::uint64_t first, std::uint64_t count) {
    const std::uint64_t have = r.variants.size();
    if (first - 1 > have || count > have - (first - 1)) {
        r.fail(ErrorKind::State, at, "variant ", (std::max)(first, have + 1), " is not in the side table, which has ", have);
    }
    return r.ok();
}

inline Variant read_variant(Reader& r) {
    const int at = r.position();
    const std::uint64_t place = r.varint();
    return place != 0 && has_variants(r, at, place, 1) ? r.variants[static_cast<std::size_t>(place - 1)] : nullptr;
}

inline void write_variant(Writer& w, const Variant& v) {
    if (v) w.variants.push_back(v);
    w.varint(v ? w.variants.size() : 0);
}

inline Variants read_variants(Reader& r) {
    const int at = r.position();
    const std::uint64_t place = r.varint();
    const std::uint64_t count = place == 0 ? 0 : r.varint();
    if (place == 0 || !has_variants(r, at, place, count)) return {};
    const Variant* const first = r.variants.data() + (place - 1);
    return std::vector<Variant>(first, first + count);
}

inline void write_variants(Writer& w, const Variants& run) {
    if (!run.present) return w.varint(0);
    w.varint(w.variants.size() + 1);
    w.varint(run.value.size());
    w.variants.insert(w.variants.end(), run.value.begin(), run.value.end());
}
