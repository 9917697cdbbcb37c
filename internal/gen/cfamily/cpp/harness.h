// A reader for `pktool fuzz --exec ./harness --persistent`, with or without --reset.

#if defined(_WIN32)
#include <fcntl.h>
#include <io.h>
#endif

namespace pktool_harness {

struct State {
    // STATE
};

inline void read(NAMESPACE::wire::Reader& r, const std::string& sender, [[maybe_unused]] State& state,
                 [[maybe_unused]] NAMESPACE::wire::Optional<std::uint32_t> channel) {
    // READ
}

inline std::string variable(const char* name) {
    const char* const value = std::getenv(name);
    return value ? value : "";
}

}  // namespace pktool_harness

int main() {
    const std::string sender = pktool_harness::variable("PKTOOL_FROM") == "server" ? "server" : "client";
    const std::string number = pktool_harness::variable("PKTOOL_CHANNEL");
    NAMESPACE::wire::Optional<std::uint32_t> channel;
    if (!number.empty()) channel = static_cast<std::uint32_t>(std::strtoul(number.c_str(), nullptr, 10));
#if defined(_WIN32)
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    pktool_harness::State state;
    for (std::uint8_t header[4]; std::fread(header, 1, 4, stdin) == 4; std::fflush(stdout)) {
        const auto size = static_cast<std::size_t>(NAMESPACE::wire::BitView{header, 4}.word(0));
        if (size == 0xffffffff) {
            state = {};
            std::putchar(0);
            continue;
        }
        std::vector<std::uint8_t> payload(size);  // of just this size, so that a sanitizer sees a read past its end
        if (size > 0 && std::fread(payload.data(), 1, size, stdin) != size) return 2;
        NAMESPACE::wire::Reader r(payload.data(), size);
        pktool_harness::read(r, sender, state, channel);
        std::putchar(r.finish() ? 0 : 1);
    }
    return 0;
}
