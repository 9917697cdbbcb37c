// Decodes a file of snapshots, each after its u16 length, once for each line of input. It answers with the nanoseconds
// that took and the entities that it saw.

#include <chrono>
#include <fstream>
#include <iostream>
#include <iterator>

#include "snapshot.h"

int main(int, char** argv) {
    std::ifstream file(argv[1], std::ios::binary);
    const std::vector<std::uint8_t> data(std::istreambuf_iterator<char>(file), {});
    protocol::wire::Reader r;
    protocol::Snapshot snapshot;
    for (std::string line; std::getline(std::cin, line);) {
        const auto start = std::chrono::steady_clock::now();
        std::size_t entities = 0;
        for (std::size_t at = 0, size = 0; at < data.size(); at += 2 + size) {
            size = data[at] | data[at + 1] << 8;
            r.reset(&data[at + 2], size);
            decode(r, snapshot);
            if (!r.finish()) return 1;
            entities += snapshot.entities.size();
        }
        std::cout << std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count() << ' ' << entities << std::endl;
    }
}
