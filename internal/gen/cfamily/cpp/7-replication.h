/// Remembers values from one message to the next. When it is full, the entry that was stored longest ago makes way.
template <class Key, class Value>
class Table {
public:
    std::size_t capacity = 1024;

    /// Returns the value under a key, or null. It is valid until the table changes.
    const Value* get(const Key& key) const {
        const auto found = entries_.by_key.find(key);
        return found == entries_.by_key.end() ? nullptr : &found->second.value;
    }

    /// Reports whether a key has no value because its entry made way, or because a message that claimed it failed.
    bool lost(const Key& key) const { return lost_.by_key.count(key) != 0; }

    /// Makes a key the newest, and returns its value for the caller to overwrite.
    Value& put(const Key& key) {
        lost_.erase(key);
        if (entries_.is_full_without(key, capacity)) lose(entries_.oldest());
        return entries_.put(key);
    }

    void erase(const Key& key) {
        entries_.erase(key);
        lost_.erase(key);
    }

    // The rest is for generated code.

    /// Notes that the current message changes an entry, or will if it gets that far.
    void claim(const Key& key) { claimed_.push_back(key); }

    template <class Test>
    void claim_where(Test matches) {
        for (const Key& key : keys_where(matches)) claim(key);
    }

    template <class Test>
    void erase_where(Test matches) {
        for (const Key& key : keys_where(matches)) erase(key);
    }

    /// If the message failed, what it claimed is lost, so that no later delta uses a stale baseline.
    void end_message(bool good) {
        for (std::size_t i = 0; !good && i < claimed_.size(); ++i) lose(claimed_[i]);
        claimed_.clear();
    }

private:
    template <class T>
    struct Aged {
        struct Entry {
            T value{};
            std::uint64_t age = 0;
        };

        std::map<Key, Entry> by_key;
        std::map<std::uint64_t, Key> by_age;
        std::uint64_t now = 0;

        bool is_full_without(const Key& key, std::size_t most) const {
            return !by_key.empty() && by_key.size() >= most && by_key.count(key) == 0;
        }

        Key oldest() const { return by_age.begin()->second; }

        T& put(const Key& key) {
            Entry& entry = by_key[key];
            by_age.erase(std::exchange(entry.age, ++now));
            by_age.emplace_hint(by_age.end(), now, key);
            return entry.value;
        }

        void erase(const Key& key) {
            const auto found = by_key.find(key);
            if (found == by_key.end()) return;
            by_age.erase(found->second.age);
            by_key.erase(found);
        }
    };

    Aged<Value> entries_;
    Aged<bool> lost_;
    std::vector<Key> claimed_;

    void lose(const Key& key) {
        entries_.erase(key);
        if (lost_.is_full_without(key, capacity)) lost_.erase(lost_.oldest());
        lost_.put(key);
    }

    template <class Test>
    std::vector<Key> keys_where(Test matches) const {
        std::vector<Key> keys;
        for (const auto* ages : {&lost_.by_age, &entries_.by_age}) {
            for (const auto& aged : *ages) {
                if (matches(aged.second)) keys.push_back(aged.second);
            }
        }
        return keys;
    }
};

/// The functions of a type. Without `equal`, values are compared by writing them.
/// Without the last two, a change is the whole value.
template <class T>
struct Codec {
    void (*encode)(Writer&, const T&);
    void (*decode)(Reader&, T&);
    bool (*equal)(const T&, const T&) = nullptr;
    void (*write_change)(Writer&, const T&, const T&) = nullptr;
    void (*read_change)(Reader&, T&) = nullptr;

    bool same(const T& a, const T& b) const {
        return equal ? equal(a, b) : same_on_the_wire([&](Writer& w) { encode(w, a); }, [&](Writer& w) { encode(w, b); });
    }
};

/// Writes a count so that small ones are short: with count + 1 = 2^k + rest, k zeros, a one, and the rest in k bits.
inline void write_gamma(Writer& w, std::size_t count) {
    const int k = bit_length(count + 1) - 1;
    w.zeros(k);
    w.flag(true);
    w.bits((count + 1) & low_bits(k), k);
}

inline std::size_t read_gamma(Reader& r) {
    const int at = r.position();
    int k = 0;
    while (k <= 32 && !r.flag() && r.ok()) ++k;
    const std::uint64_t count = low_bits(k) + (k <= 32 ? r.bits(k) : 0);
    if (count >> 32 != 0) r.fail(ErrorKind::Range, at, "the count does not fit in 32 bits");
    return r.ok() ? static_cast<std::size_t>(count) : 0;
}

/// Sends the change of a list as edits that match each item with the baseline's at the same index.
template <class T>
struct ListEditor {
    Codec<T> item;
    int least_item_bits;
    bool (*holds)(int length);  ///< null if the list may have any length

    template <class List>
    void write_change(Writer& w, const List& items, const List& baseline) const {
        const std::size_t shared = (std::min)(items.size(), baseline.size());
        if (!may_write(w, length(items))) return;
        write_edits(w, items, baseline, [&](std::size_t old) { return old < shared ? old : items.size(); });
        write_gamma(w, items.size() - shared);
        for (std::size_t i = shared; i < items.size(); ++i) write_added(w, items[i], i);
    }

    template <class List>
    void read_change(Reader& r, List& items) const {
        const int begin = r.position();
        const std::size_t kept = read_edits(r, items);
        r.count_items(kept);  // or a run of deltas could grow a list without end
        const std::size_t added = read_gamma(r);
        if (!r.need(added, least_item_bits) || !r.count_items(added)) return;
        const auto level = r.descend();
        // The list grows as items arrive, so a false count costs nothing.
        for (std::size_t i = kept; i < kept + added && r.ok(); ++i) {
            if (i == items.size()) items.emplace_back();
            item.decode(r, items[i]);
            r.failed("[]", static_cast<int>(i));
        }
        if (!r.ok()) return;
        items.resize(kept + added);
        if (holds && !holds(length(items))) {
            r.fail(ErrorKind::Range, begin, "has ", items.size(), " items, which the list cannot hold");
        }
    }

    bool may_write(Writer& w, int count) const {
        if (holds && !holds(count)) w.reject("has ", count, " items, which the list cannot hold");
        return w.ok();
    }

    void write_added(Writer& w, const T& added, std::size_t index) const {
        if (!w.ok()) return;
        item.encode(w, added);
        w.failed("[]", static_cast<int>(index));
    }

    /// Walks the baseline. `successor` gives the index that an item has now, or one past the end if it was removed.
    template <class List, class Successor>
    void write_edits(Writer& w, const List& items, const List& baseline, Successor successor) const {
        std::size_t kept = 0;
        w.count_items(items.size());
        for (std::size_t old = 0; old < baseline.size() && w.ok(); ++old) {
            const std::size_t i = successor(old);
            if (i < items.size() && item.same(items[i], baseline[old])) {
                ++kept;
                continue;
            }
            write_gamma(w, std::exchange(kept, 0));
            if (w.flag(i == items.size()) || !w.ok()) continue;
            item.write_change ? item.write_change(w, items[i], baseline[old]) : item.encode(w, items[i]);
            w.failed("[]", static_cast<int>(i));
        }
        write_gamma(w, kept);
    }

    /// Moves the items that stay to the front, and returns how many they are.
    template <class List>
    std::size_t read_edits(Reader& r, List& items) const {
        std::size_t count = 0, old = 0;
        const auto keep = [&] {
            if (count != old) std::swap(items[count], items[old]);
            ++count;
            ++old;
        };
        while (r.ok()) {
            const int at = r.position();
            const std::size_t kept = read_gamma(r), rest = items.size() - old;
            if (kept > rest) {
                r.fail(ErrorKind::Range, at, "the edit keeps ", kept, " items, and the baseline has ", rest, " left");
            }
            for (std::size_t i = 0; i < kept && r.ok(); ++i) keep();
            if (old == items.size()) break;
            if (r.flag()) {
                ++old;
            } else if (r.ok()) {
                (item.read_change ? item.read_change : item.decode)(r, items[old]);
                r.failed("[]", static_cast<int>(count));
                keep();
            }
        }
        return count;
    }
};

/// Sends the change of a list as edits that match items by key, and then their order if that has changed.
template <class T, class Key>
struct KeyedEditor {
    using Index = std::vector<std::pair<Key, std::size_t>>;

    ListEditor<T> list;
    Key (*key)(const T&);

    void write_change(Writer& w, const std::vector<T>& items, const std::vector<T>& baseline) const {
        if (!list.may_write(w, length(items))) return;
        const Index index = index_of_keys(w, items, ErrorKind::Value);
        std::vector<std::size_t> places(items.size());  // where each item stands before reordering, counted from 1
        std::size_t placed = 0;
        list.write_edits(w, items, baseline, [&](std::size_t old) {
            const std::pair<Key, std::size_t> wanted(key(baseline[old]), 0);
            const auto found = std::lower_bound(index.begin(), index.end(), wanted);
            if (found == index.end() || found->first != wanted.first || places[found->second] != 0) return items.size();
            places[found->second] = ++placed;
            return found->second;
        });
        write_gamma(w, items.size() - placed);
        for (std::size_t i = 0; i < items.size(); ++i) {
            if (places[i] != 0) continue;
            places[i] = ++placed;
            list.write_added(w, items[i], i);
        }
        if (!w.flag(!std::is_sorted(places.begin(), places.end()))) return;
        for (std::size_t first = 0, end = 1; first < places.size(); first = end++) {
            while (end < places.size() && places[end] == places[end - 1] + 1) ++end;
            write_gamma(w, places[first] - 1);
            write_gamma(w, end - first - 1);
        }
    }

    void read_change(Reader& r, std::vector<T>& items) const {
        list.read_change(r, items);
        if (r.ok()) index_of_keys(r, items, ErrorKind::Range);
        if (!r.flag()) return;
        std::vector<T> ordered;
        std::vector<bool> taken(items.size());
        while (ordered.size() < items.size() && r.ok()) {
            const int at = r.position();
            const std::size_t first = read_gamma(r), more = read_gamma(r);
            for (std::size_t i = first; i - first <= more && r.ok(); ++i) {
                if (i >= items.size() || taken[i]) {
                    return r.fail(ErrorKind::Range, at, "the new order names an item twice, or one that is not there");
                }
                taken[i] = true;
                ordered.push_back(std::move(items[i]));
            }
        }
        items.swap(ordered);
    }

    /// Returns the keys in order with their items' indexes, and fails at the first item whose key is repeated.
    Index index_of_keys(Stream& stream, const std::vector<T>& items, ErrorKind kind) const {
        Index index;
        index.reserve(items.size());
        for (const T& each : items) index.emplace_back(key(each), index.size());
        std::sort(index.begin(), index.end());
        std::size_t repeated = items.size();
        for (std::size_t i = 1; i < index.size(); ++i) {
            if (index[i].first == index[i - 1].first) repeated = (std::min)(repeated, index[i].second);
        }
        if (repeated < items.size()) {
            stream.fail(kind, stream.position(), "the key is repeated");
            stream.failed("[]", static_cast<int>(repeated));
        }
        return index;
    }
};

/// A component that the schema does not have. It is written back after the others.
struct UnknownComponent {
    std::string name;          ///< in entity(names)
    std::uint64_t number = 0;  ///< in entity(ids)
    Bytes bytes;

    bool operator==(const UnknownComponent& other) const {
        return name == other.name && number == other.number && bytes == other.bytes;
    }
};

template <class Component>
struct EntityPacket {
    std::uint64_t static_id = 0, id = 0;
    std::vector<Component> components;
    std::vector<UnknownComponent> unknown;
};

/// How an entity packet names its components, with the number that it has on the wire.
enum class Tagging { ByNumber = 1, ByName = 2 };

struct ComponentInfo {
    const char* name;
    std::uint64_t number;
    int byte_span;  ///< its fixed size, or -1

    bool has_length(Tagging tagging) const { return tagging == Tagging::ByName || byte_span < 0; }
};

/// Reads and writes entity packets. A component's `type` is its index in `infos`.
template <class Component>
struct Registry {
    using Tag = std::pair<std::string, std::uint64_t>;  // a name or a number

    std::vector<ComponentInfo> infos;
    Codec<Component> codec;

    void write(Writer& w, const EntityPacket<Component>& packet, Tagging tagging) const {
        w.bits(static_cast<std::uint64_t>(tagging), 8);
        w.varint(packet.static_id);
        w.varint(packet.id);
        w.varint(packet.components.size() + packet.unknown.size());
        w.count_items(packet.components.size() + packet.unknown.size());
        const auto level = w.descend();
        std::vector<bool> seen(infos.size());
        for (const Component& component : packet.components) {
            const auto index = static_cast<std::size_t>(component.type);
            if (!w.ok()) return;
            if (index >= infos.size()) return w.reject(index, " is no type of component");
            if (seen[index]) w.reject("the component is repeated");
            seen[index] = true;
            write_component(w, component, infos[index], tagging);
            w.failed(infos[index].name);
            w.failed("components");
        }
        std::set<Tag> unknown;
        for (const UnknownComponent& u : packet.unknown) {
            const Tag tag = tagging == Tagging::ByName ? Tag(u.name, 0) : Tag("", u.number);
            if (find(tag, tagging) >= 0 || !unknown.insert(tag).second) w.reject("an unknown component is known or repeated");
            if (tag.second >> 63 != 0) w.reject(tag.second, " is outside the numbers of components, which are below 2^63");
            write_tag(w, tag, tagging, true);
            w.varint(u.bytes.size());
            w.write(u.bytes);
        }
    }

    void read(Reader& r, EntityPacket<Component>& packet, Tagging tagging) const {
        const int at = r.position();
        if (r.bits(8) != static_cast<std::uint64_t>(tagging)) {
            r.fail(ErrorKind::Constant, at, "the packet is no ", tagging == Tagging::ByName ? "entity(names)" : "entity(ids)");
        }
        if (!r.ok()) return;
        packet.static_id = r.varint();
        if (r.failed("static")) return;
        packet.id = r.varint();
        if (r.failed("id")) return;
        const auto level = r.descend();
        if (!r.ok()) return;
        read_components(r, packet, tagging);
        r.failed("components");
    }

    bool same(const EntityPacket<Component>& a, const EntityPacket<Component>& b) const {
        const auto alike = [&](const Component& x, const Component& y) { return x.type == y.type && codec.same(x, y); };
        return a.static_id == b.static_id && a.id == b.id && same_items(a.components, b.components, alike) &&
               a.unknown == b.unknown;
    }

    int find(const Tag& tag, Tagging tagging) const {
        return find_item(infos, [&](const ComponentInfo& info) {
            return tagging == Tagging::ByName ? tag.first == info.name : tag.second == info.number;
        });
    }

    static void write_tag(Writer& w, const Tag& tag, Tagging tagging, bool has_length) {
        if (tagging == Tagging::ByNumber) return w.varint(tag.second << 1 | !has_length);
        w.varint(tag.first.size());
        w.write(tag.first);
    }

    void write_component(Writer& w, const Component& component, const ComponentInfo& info, Tagging tagging) const {
        write_tag(w, {info.name, info.number}, tagging, info.has_length(tagging));
        w.aside([&] { codec.encode(w, component); });
        const Bytes& bytes = w.aside_bytes();
        if (info.byte_span >= 0 && length(bytes) != info.byte_span) {
            w.reject("the value takes ", bytes.size(), " bytes, and its bytespan is ", info.byte_span);
        }
        if (info.has_length(tagging)) w.varint(bytes.size());
        w.write(bytes);
    }

    void read_components(Reader& r, EntityPacket<Component>& packet, Tagging tagging) const {
        packet.components.clear();
        packet.unknown.clear();
        std::set<Tag> seen;
        std::uint64_t count = r.varint();
        for (r.need(count, 8), r.count_items(count); count > 0 && r.ok(); --count) {
            const int at = r.position();
            const std::uint64_t first = r.varint();
            const bool has_length = tagging == Tagging::ByName || first % 2 == 0;
            Tag tag("", tagging == Tagging::ByName ? 0 : first / 2);
            if (tagging == Tagging::ByName) r.read(tag.first, first);
            if (!seen.insert(tag).second) r.fail(ErrorKind::Range, r.position(), "a component is repeated");
            const int index = find(tag, tagging);
            if (index >= 0) {
                read_component(r, packet.components.emplace_back(), index, tagging, has_length, at);
                continue;
            }
            if (!has_length) {
                r.fail(ErrorKind::Range, at, "component ", tag.second, " is unknown, and has no length to skip it by");
            }
            packet.unknown.push_back({tag.first, tag.second, {}});
            r.read(packet.unknown.back().bytes, r.varint());
        }
    }

    void read_component(Reader& r, Component& component, int index, Tagging tagging, bool has_length, int tag_at) const {
        const ComponentInfo& info = infos[static_cast<std::size_t>(index)];
        if (has_length != info.has_length(tagging)) {
            r.fail(ErrorKind::Range, tag_at, "only one of the packet and the schema gives ", info.name, " a bytespan");
        }
        if (!r.ok()) return;
        const int at = r.position();
        const auto fixed = static_cast<std::uint64_t>(info.byte_span);
        const std::uint64_t size = has_length ? r.varint() : fixed;
        if (info.byte_span >= 0 && size != fixed) {
            r.fail(ErrorKind::Range, at, "the component has ", size, " bytes, and its bytespan is ", fixed);
        }
        const BitOrder order = r.view().order;
        component.type = static_cast<decltype(component.type)>(index);
        r.within(r.span(size, 8), false, [&] { codec.decode(r, component); });
        r.begin(order);
        r.failed(info.name);
    }
};
