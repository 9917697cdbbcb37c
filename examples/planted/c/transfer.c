// A reader of transfer.pks with planted faults. The environment variable FAULT switches one on.
//
//   cc -g -fsanitize=address,undefined transfer.c -o transfer    speaks the protocol of pktool fuzz --persistent
//   clang -g -DLIBFUZZER -fsanitize=fuzzer,address,undefined ... is the same reader for libFuzzer
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool fault(const char *name) {
    static const char *on;
    if (!on) on = getenv("FAULT") ? getenv("FAULT") : "";
    return strcmp(on, name) == 0;
}

// REQUIRE is a check that a fault leaves out.
#define REQUIRE(holds, name) do { if (!(holds) && !fault(name)) return false; } while (0)
#define NEED(r, n) do { if (left(r) < (size_t)(n)) return false; } while (0)

typedef struct { const uint8_t *at, *end; } Reader;
static volatile uint32_t sink; // stands for what a program does with the values

static size_t left(const Reader *r) { return (size_t)(r->end - r->at); }

static uint32_t take(Reader *r, int bytes) {
    uint32_t v = 0;
    while (bytes--) v = v << 8 | *r->at++;
    return v;
}

static const char *cstring(Reader *r) {
    const char *text = (const char *)r->at;
    const uint8_t *zero = memchr(r->at, 0, left(r));
    if (!zero && fault("unterminated")) zero = r->at + strlen(text);
    if (!zero) return NULL;
    r->at = zero + 1;
    return text;
}

static bool open_file(Reader *r) {
    char path[64], line[128];
    const char *text = cstring(r);
    if (!text || strlen(text) > (fault("path-off-by-one") ? 64 : 63)) return false;
    strcpy(path, text);
    int (*print)(char *, size_t, const char *, ...) = snprintf;
    if (fault("format-string")) print(line, sizeof line, path, (char *)8, (char *)8);
    NEED(r, 1);
    size_t units = take(r, 1);
    NEED(r, fault("units-for-bytes") ? units : 2 * units);
    uint16_t *title = malloc(2 * units + 1);
    for (size_t i = 0; i < units; i++) title[i] = (uint16_t)take(r, 2);
    for (size_t i = 0; i < units; i++)
        if (title[i] >> 10 == 0x36 && (i + 1 < units || fault("lone-surrogate"))) sink += title[i + 1];
    free(title);
    if (!(text = cstring(r))) return false;
    if (strcmp(text, "resume") == 0) {
        REQUIRE(left(r) >= 4, "resume-cut");
        sink += take(r, 4);
    }
    return true;
}

static bool chunk(Reader *r) {
    static uint8_t file[4096];
    NEED(r, 8);
    uint32_t index = take(r, 1), total = take(r, 1), offset = take(r, 4), size = take(r, 2);
    if (fault("index-equals-total") ? index > total : index >= total) return false;
    NEED(r, size);
    if (fault("offset-wrap") ? offset + size > sizeof file : (uint64_t)offset + size > sizeof file) return false;
    if (size) memcpy(file + offset, r->at, size);
    r->at += size;
    return true;
}

static uint64_t bits(const Reader *r, size_t *pos, int width) {
    uint64_t v = 0;
    for (; width--; ++*pos) v = v << 1 | (r->at[*pos / 8] >> (7 - *pos % 8) & 1);
    return v;
}

static bool samples(Reader *r) {
    static const uint8_t curve[101] = {1};
    size_t pos = 0;
    NEED(r, 3);
    int width = (int)bits(r, &pos, 6), gain = (int)bits(r, &pos, 7), count = (int)bits(r, &pos, 11);
    REQUIRE(width >= 1, "zero-width");
    REQUIRE(width <= 32, "wide-shift");
    REQUIRE(gain <= 100, "gain-step");
    sink += curve[gain] + (1u << (width - 1));
    size_t size = (24 + (size_t)count * width + (fault("round-down") ? 0 : 7)) / 8;
    NEED(r, size);
    int32_t values[1024];
    for (int i = 0; i < count; i++) {
        int32_t v = (int32_t)((uint32_t)bits(r, &pos, width) << (32 - width)) >> (32 - width);
        values[fault("many-samples") ? i : i % 1024] = v;
        if (fault("negate-minimum")) sink += v < 0 ? -v : v;
    }
    sink += count ? values[0] : 0;
    if (bits(r, &pos, -pos & 7)) return false;
    r->at += size;
    return true;
}

static bool options(Reader *r) {
    uint8_t codes[100];
    for (size_t n = 0;; n++) {
        if (left(r) == 0) return fault("no-terminator");
        uint8_t code = (uint8_t)take(r, 1);
        if (code == 0) break;
        codes[fault("many-options") ? n : n % 100] = code;
        sink += codes[0];
        NEED(r, 1);
        size_t size = take(r, 1);
        NEED(r, size);
        if (fault("empty-option")) sink += code / size;
        r->at += size;
    }
    if (left(r) > 0) {
        NEED(r, 2);
        sink += take(r, 2);
    }
    return true;
}

static bool resize(Reader *r) {
    NEED(r, 4);
    uint32_t w = take(r, 2), h = take(r, 2);
    return fault("signed-area") ? (int32_t)(w * h) <= 65536 : w * h <= 65536;
}

static bool record(Reader *r, int depth) {
    volatile char name[512]; // a frame of some size
    name[depth % 512] = 1;
    REQUIRE(depth <= 128, "deep-groups");
    NEED(r, 3);
    uint32_t kind = take(r, 1), size = take(r, 2);
    REQUIRE(size >= 3, "size-underflow");
    if (size - 3 > left(r) && size >= 3) return false;
    Reader body = {r->at, r->at + (uint16_t)(size - 3)};
    r->at = body.end;
    if (fault("region-ignored")) body.end = r->end;
    switch (kind) {
    case 0x01: return open_file(&body);
    case 0x02: return chunk(&body);
    case 0x10: return samples(&body);
    case 0x11: body.end = r->at; return options(&body);
    case 0x20: return resize(&body);
    case 0x7f:
        for (body.end = r->at; left(&body) > 0;)
            if (!record(&body, depth + 1)) return false;
        return name[depth % 512];
    }
    return fault("unknown-kind");
}

static uint32_t crc32c(const uint8_t *data, size_t size) {
    uint32_t crc = ~0u;
    while (size--) {
        crc ^= *data++;
        for (int i = 0; i < 8; i++) crc = crc >> 1 ^ (crc & 1 ? 0x82F63B78 : 0);
    }
    return ~crc;
}

static bool frame(const uint8_t *data, size_t size) {
    static const uint8_t shards[8] = {1};
    if (size < 8) return false;
    Reader r = {data, data + size - 4}, tail = {r.end, data + size};
    uint32_t crc = take(&tail, 4);
    if (crc != crc32c(data, size - 4) && !(crc == 0 && fault("zero-checksum"))) return false;
    if ((take(&r, 2) ^ 0xF11E) & (fault("half-magic") ? 0xff00 : 0xffff)) return false;
    uint32_t flags = take(&r, 1), version = flags >> 5;
    if (version < 2) return false;
    REQUIRE(version <= 3, "future-version");
    if (flags & 4) {
        uint16_t acks[32];
        NEED(&r, 1);
        uint32_t count = take(&r, 1);
        REQUIRE(count <= 32, "many-acks");
        NEED(&r, 2 * count);
        for (uint32_t i = 0; i < count; i++) acks[i] = (uint16_t)take(&r, 2);
        sink += count ? acks[0] : 0;
    }
    if (version == 3 && flags & 16) {
        NEED(&r, 1);
        int8_t shard = (int8_t)take(&r, 1);
        if (shard >= 8) return false;
        REQUIRE(shard >= 0, "negative-shard");
        sink += shards[shard];
    }
    NEED(&r, 1);
    for (uint32_t count = take(&r, 1); count > 0; count--)
        if (!record(&r, 0)) return false;
    return true;
}

#ifdef LIBFUZZER
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    frame(data, size);
    return 0;
}
#else
int main(void) {
    uint8_t n[4];
    while (fread(n, 1, 4, stdin) == 4) {
        size_t size = n[0] | n[1] << 8 | n[2] << 16 | (size_t)n[3] << 24;
        uint8_t *packet = malloc(size); // of the exact size, so that a read past the end is caught
        if (fread(packet, 1, size, stdin) != size) return 1;
        putchar(frame(packet, size) ? 0 : 1);
        fflush(stdout);
        free(packet);
    }
}
#endif
