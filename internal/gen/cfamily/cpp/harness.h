// A reader for `pktool fuzz --exec './harness [client|server] [CHANNEL]' --persistent`, which may have --reset too.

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

}  // namespace pktool_harness

int main(int argc, char** argv) {
    const std::string sender = argc > 1 ? argv[1] : "client";
    NAMESPACE::wire::Optional<std::uint32_t> channel;
    char* unread = nullptr;
    if (argc > 2) channel = static_cast<std::uint32_t>(std::strtoul(argv[2], &unread, 10));
    if (argc > 3 || (sender != "client" && sender != "server") || (unread && *unread)) {
        std::fprintf(stderr, "usage: %s [client|server] [CHANNEL]\n", argv[0]);
        return 2;
    }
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
