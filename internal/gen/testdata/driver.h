// The C++ side of package agree. The test adds a visit for each record, and the drivers.

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

// Fills values from a request, or adds them to an answer.
struct Visitor {
    std::vector<std::uint64_t> words;
    std::size_t next = 0;
    bool fills = false;

    std::uint64_t word(std::uint64_t has = 0) {
        if (fills) return words.at(next++);
        words.push_back(has);
        return has;
    }

    template <class T>
    void number(T& v) {
        if constexpr (std::is_floating_point_v<T>) {
            std::uint64_t bits = 0;
            std::memcpy(&bits, &v, sizeof v);
            bits = word(bits);
            std::memcpy(&v, &bits, sizeof v);
        } else if constexpr (std::is_same_v<T, char>) {
            v = static_cast<char>(word(static_cast<unsigned char>(v)));
        } else {
            v = static_cast<T>(word(static_cast<std::uint64_t>(v)));
        }
    }

    template <class List>
    void text(List& list) {
        list.resize(word(list.size()));
        for (auto& unit : list) number(unit);
    }

    void variant(std::shared_ptr<const void>& v) {
        static std::map<std::uint64_t, std::shared_ptr<const void>> all{{0, nullptr}};
        const std::uint64_t n = word(v ? *static_cast<const std::uint64_t*>(v.get()) : 0);
        v = all.try_emplace(n, std::make_shared<std::uint64_t>(n)).first->second;
    }
};

template <class T, class Reader, class Writer, class Tables>
struct Driver {
    void (*visit)(Visitor&, T&);
    void (*decode)(Reader&, T&, Tables&);
    void (*encode)(Writer&, T&, Tables&);
    T received{}, duplicate{};  // they are reused, so that stale members would show
    Tables reading{}, writing{};
    Writer w{};

    void answer(Visitor& in, Visitor& out) {
        const std::uint64_t order = in.word();
        out.word(0);
        if (order == 0) {
            std::vector<std::uint8_t> payload;
            in.text(payload);
            Reader r(payload.data(), payload.size());
            r.variants.resize(in.word());
            for (auto& v : r.variants) in.variant(v);
            decode(r, received, reading);
            if (!r.finish()) return refuse(r.error(), out);
            visit(out, received);
        } else if (order == 1) {
            T given{};
            visit(in, given);
            duplicate = given;
            w.reset();
            encode(w, duplicate, writing);
            if (!w.finish()) return refuse(w.error(), out);
            std::vector<std::uint8_t> payload(w.data(), w.data() + w.size());
            out.text(payload);
            out.word(w.variants.size());
            visit(out, duplicate);
        } else {
            (order == 2 ? writing : reading) = {};
        }
    }

    template <class Error>
    static void refuse(Error error, Visitor& out) {
        out.words = {static_cast<std::uint64_t>(error.kind) + 1, static_cast<std::uint64_t>(error.bit)};
        out.text(error.path);
        out.text(error.message);
    }
};

struct NoTables {};

void answer(std::uint64_t driver, Visitor& in, Visitor& out);

int main() {
    for (std::uint64_t count; std::fread(&count, 8, 1, stdin) == 1; std::fflush(stdout)) {
        Visitor in{std::vector<std::uint64_t>(count), 0, true}, out;
        if (std::fread(in.words.data(), 8, count, stdin) != count) return 1;
        answer(in.word(), in, out);
        out.words.insert(out.words.begin(), out.words.size());
        std::fwrite(out.words.data(), 8, out.words.size(), stdout);
    }
}
