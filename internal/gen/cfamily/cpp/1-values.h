using Bytes = std::vector<std::uint8_t>;

/// A value that may be absent. `value` is zero unless it is `present`.
template <class T>
struct Optional {
    T value{};
    bool present = false;

    Optional() = default;
    Optional(T held) : value(std::move(held)), present(true) {}
};

template <class T>
inline const T zero{};

/// A member that may hold its own type again. An empty box stands for zero, and a copy is deep.
template <class T>
class Box {
public:
    Box() = default;
    Box(Box&&) = default;
    Box(const Box& other) : held_(other.held_ ? std::make_unique<T>(*other.held_) : nullptr) {}
    Box& operator=(Box other) {
        held_.swap(other.held_);
        return *this;
    }

    /// Returns the value, or null.
    const T* get() const { return held_.get(); }

    /// Returns the value, and makes it first if the box is empty.
    T& open() {
        if (!held_) held_ = std::make_unique<T>();
        return *held_;
    }

private:
    std::unique_ptr<T> held_;
};

template <class T>
const T& or_zero(const T* pointer) {
    return pointer ? *pointer : zero<T>;
}

/// The first `bits` bits of `bytes`. The rest are zero.
struct Bitstring {
    int bits = 0;
    Bytes bytes;

    bool operator==(const Bitstring& other) const { return bits == other.bits && bytes == other.bytes; }
};

/// A value that is not serialized. It rides beside the bytes, in a side table.
using Variant = std::shared_ptr<const void>;

/// A run of variants, which may be null.
using Variants = Optional<std::vector<Variant>>;

inline bool same_variants(const Variant& a, const Variant& b) { return a == b; }

inline bool same_variants(const Variants& a, const Variants& b) {
    return a.present == b.present && (!a.present || a.value == b.value);
}

/// Returns a size, or one that is too large for any message and still safe to compute with.
template <class List>
int length(const List& list) {
    return static_cast<int>((std::min)(list.size(), std::size_t{1} << 26));
}

template <class List>
const typename List::value_type& item_at(const List& list, std::uint64_t index) {
    return index < list.size() ? list[static_cast<std::size_t>(index)] : zero<typename List::value_type>;
}

/// Returns the index of the first item that matches, or -1.
template <class List, class Test>
int find_item(const List& list, Test matches) {
    const auto found = std::find_if(list.begin(), list.end(), matches);
    return found == list.end() ? -1 : static_cast<int>(found - list.begin());
}

template <class List, class Test>
bool same_items(const List& a, const List& b, Test same) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), same);
}

/// Calls a function when its scope ends.
template <class Function>
class AtExit {
public:
    explicit AtExit(Function function) : function_(function) {}
    AtExit(const AtExit&) = delete;
    AtExit& operator=(const AtExit&) = delete;
    ~AtExit() { function_(); }

private:
    Function function_;
};
