// The twins of integers.rs.
#include "bench.cuh"

__global__ void hash_rounds(uint32_t rounds, uint64_t *hashes, int len) {
    if (global_index() >= len) return;
    uint64_t hash = global_index();
    for (uint32_t round = 0; round < rounds; round++) {
        hash += 0x9e3779b97f4a7c15;
        hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9;
        hash = (hash ^ (hash >> 27)) * 0x94d049bb133111eb;
        hash ^= hash >> 31;
    }
    hashes[global_index()] = hash;
}

Measurement run_hash_rounds(const Bench &bench) {
    int len = 1 << 24;
    Array<uint64_t> hashes(len);
    return bench.measure(hashes, [&] { hash_rounds<<<groups(len), GROUP>>>(256, hashes.data, len); });
}

__constant__ uint32_t ROUND_CONSTANTS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

__device__ inline uint32_t rotate_right(uint32_t x, int bits) { return x >> bits | x << (32 - bits); }

__global__ void sha_256(int blocks, const uint32_t *__restrict__ messages, Several<uint32_t, 8> *digests, int len) {
    if (global_index() >= len) return;
    uint32_t state[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
    for (int block = 0; block < blocks; block++) {
        int start = (global_index() * blocks + block) * 16;
        uint32_t w[64];
        for (int t = 0; t < 16; t++) w[t] = messages[start + t];
        for (int t = 16; t < 64; t++) {
            uint32_t s0 = rotate_right(w[t - 15], 7) ^ rotate_right(w[t - 15], 18) ^ (w[t - 15] >> 3);
            uint32_t s1 = rotate_right(w[t - 2], 17) ^ rotate_right(w[t - 2], 19) ^ (w[t - 2] >> 10);
            w[t] = w[t - 16] + s0 + w[t - 7] + s1;
        }
        uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
        uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
        for (int t = 0; t < 64; t++) {
            uint32_t s1 = rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25);
            uint32_t choice = (e & f) ^ (~e & g);
            uint32_t first = h + s1 + choice + ROUND_CONSTANTS[t] + w[t];
            uint32_t s0 = rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22);
            uint32_t majority = (a & b) ^ (a & c) ^ (b & c);
            h = g, g = f, f = e, e = d + first;
            d = c, c = b, b = a, a = first + s0 + majority;
        }
        uint32_t parts[8] = {a, b, c, d, e, f, g, h};
        for (int part = 0; part < 8; part++) state[part] += parts[part];
    }
    for (int part = 0; part < 8; part++) digests[global_index()].parts[part] = state[part];
}

Measurement run_sha_256(const Bench &bench) {
    int len = 1 << 22, blocks = 2;
    auto messages = random_array<uint32_t>(1, len * blocks * 16);
    Array<Several<uint32_t, 8>> digests(len);
    return bench.measure(digests, [&] { sha_256<<<groups(len), GROUP>>>(blocks, messages.data, digests.data, len); });
}

constexpr int LONGEST_WORD = 31;

__global__ void edit_distance(const uint32_t *starts, const uint8_t *text, uint32_t *distances, int pairs) {
    int pair = global_index();
    if (pair >= pairs) return;
    const uint8_t *a = text + starts[pair], *b = text + starts[pair + 1];
    int a_len = starts[pair + 1] - starts[pair], b_len = starts[pair + 2] - starts[pair + 1];
    uint32_t previous[LONGEST_WORD + 1];
    for (int j = 0; j <= LONGEST_WORD; j++) previous[j] = j;
    uint32_t current[LONGEST_WORD + 1] = {};
    for (int i = 0; i < a_len; i++) {
        uint8_t letter = a[i];
        current[0] = i + 1;
        for (int j = 0; j < b_len; j++) {
            uint32_t substitution = previous[j] + (letter != b[j]);
            current[j + 1] = min(min(substitution, previous[j + 1] + 1), current[j] + 1);
        }
        for (int j = 0; j <= LONGEST_WORD; j++) previous[j] = current[j];
    }
    distances[pair] = previous[b_len];
}

Measurement run_edit_distance(const Bench &bench) {
    int pairs = 1 << 21;
    auto starts = rising(pairs + 2, 24, 8);
    Array<uint8_t> text(24 * (pairs + 2));
    uint8_t *letters = text.data;
    for_each_index(text.len, [=] __device__(int i) { letters[i] = 'a' + word(1, i) % 4; });
    Array<uint32_t> distances(pairs);
    return bench.measure(distances, [&] { edit_distance<<<groups(pairs), GROUP>>>(starts.data, text.data, distances.data, pairs); });
}
