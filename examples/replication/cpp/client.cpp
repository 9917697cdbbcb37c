// Plays one match against the example's server through a bad network of its own making, and prints the world that it ends with.
// It needs POSIX sockets, and game.h from `pktool gen cpp ../game/game.pks --package game -o game.h`.

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/time.h>

#include <cstdio>
#include <cstdlib>
#include <random>

#include "game.h"

namespace {

constexpr int ticks = 300, most_tries = 200;
constexpr double loss = 0.2;  // in each direction

int connect_to(const char* ip, const char* port) {
    sockaddr_in server{};
    server.sin_family = AF_INET;
    server.sin_port = htons(static_cast<std::uint16_t>(std::atoi(port)));
    const timeval patience{1, 0};
    const int fd = socket(AF_INET, SOCK_DGRAM, 0);
    const bool connected = inet_pton(AF_INET, ip, &server.sin_addr) == 1 &&
                           setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
                           connect(fd, reinterpret_cast<const sockaddr*>(&server), sizeof server) == 0;
    return connected ? fd : -1;
}

bool send_input(int fd, const game::Input& input) {
    game::wire::Writer w;
    encode(w, input);
    return w.finish() && send(fd, w.data(), w.size(), 0) >= 0;
}

void print(const game::World& world) {
    std::printf("tick %d\n", world.tick);
    for (const game::Entity& e : world.entities) {
        std::printf("%d %s at %.9g,%.9g speed %d,%d health %d\n", e.id, name_of(e.kind), e.x, e.y, e.vx, e.vy, e.health);
    }
}

}  // namespace

int main(int argc, char** argv) {
    const int fd = argc == 3 ? connect_to(argv[1], argv[2]) : -1;
    if (fd < 0) {
        std::fprintf(stderr, "usage: client IP PORT\n");
        return 2;
    }
    std::mt19937 random(1);
    std::bernoulli_distribution is_lost(loss);
    game::Tables tables;  // the worlds that the server may send deltas against
    game::Input input;
    game::Update update;
    game::World world;
    int lost = 0;
    for (int step = 1; world.tick < ticks; ++step) {
        input.tick = static_cast<std::uint16_t>(std::min(step, ticks));
        input.steer = static_cast<std::int8_t>(static_cast<int>(random() % 3) - 1);
        if (is_lost(random)) {
            ++lost;
            continue;
        }
        std::uint8_t datagram[2048];
        const ssize_t size = send_input(fd, input) ? recv(fd, datagram, sizeof datagram, 0) : -1;
        if (step > ticks + most_tries || (size < 0 && !input.ack.present)) {
            std::fprintf(stderr, "the server does not answer\n");
            return 1;
        }
        if (size < 0 || is_lost(random)) {
            ++lost;
            continue;
        }
        game::wire::Reader r(datagram, static_cast<std::size_t>(size));
        decode(r, update, tables);
        if (!r.finish()) {
            std::fprintf(stderr, "%s\n", r.error().text().c_str());
        } else if (update.world.tick >= world.tick) {
            world = update.world;
            input.ack = update.seq;
        }
    }
    input.leave = true;
    print(world);
    std::fprintf(stderr, "%d packets lost\n", lost);
    return send_input(fd, input) ? 0 : 1;
}
