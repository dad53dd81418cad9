// The twins of lookups.rs.
#include "bench.cuh"

__global__ void histogram(const uint32_t *keys, uint32_t *counts, uint32_t bins, int len) {
    if (global_index() >= len) return;
    uint32_t bin = keys[global_index()] % bins;
    atomicAdd(&counts[bin], 1);
}

Measurement run_histogram(const Bench &bench) {
    int len = 1 << 27;
    auto keys = random_array<uint32_t>(1, len);
    Array<uint32_t> counts(1 << 16);
    return bench.measure(counts, [&] { histogram<<<groups(len), GROUP>>>(keys.data, counts.data, counts.len, len); });
}

constexpr uint32_t EMPTY = 0;

__device__ inline int home(uint32_t key) { return key * 0x9e3779b1u >> 7; }

__global__ void hash_probe(const uint32_t *keys, const uint32_t *values, int slots, const uint32_t *queries,
                           uint32_t *answers, int len) {
    if (global_index() >= len) return;
    uint32_t query = queries[global_index()];
    int mask = slots - 1;
    int slot = home(query) & mask;
    uint32_t found = UINT32_MAX;
    while (true) {
        uint32_t key = keys[slot];
        if (key == EMPTY) break;
        if (key == query) {
            found = values[slot];
            break;
        }
        slot = (slot + 1) & mask;
    }
    answers[global_index()] = found;
}

__global__ void insert(uint32_t *keys, uint32_t *values, int slots) {
    uint32_t key = word(1, global_index()) | 1;
    int slot = home(key) % slots;
    for (uint32_t other; (other = atomicCAS(&keys[slot], EMPTY, key)) != EMPTY && other != key;) slot = (slot + 1) % slots;
    values[slot] = key / 3;
}

Measurement run_hash_probe(const Bench &bench) {
    int slots = 1 << 22, len = 1 << 26;
    Array<uint32_t> keys(slots), values(slots), queries(len), answers(len);
    insert<<<groups(slots / 2), GROUP>>>(keys.data, values.data, slots);
    uint32_t *query = queries.data;
    for_each_index(len, [=] __device__(int i) { query[i] = word(1, word(2, i) % slots) | 1; });
    return bench.measure(answers, [&] {
        hash_probe<<<groups(len), GROUP>>>(keys.data, values.data, slots, queries.data, answers.data, len);
    });
}

__global__ void binary_search(const uint32_t *__restrict__ sorted, int count, const uint32_t *__restrict__ queries,
                              uint32_t *places, int len) {
    if (global_index() >= len) return;
    uint32_t query = queries[global_index()];
    uint32_t low = 0;
    uint32_t high = count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (sorted[middle] < query) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    places[global_index()] = low;
}

Measurement run_binary_search(const Bench &bench) {
    int count = 1 << 20, len = 1 << 25;
    uint32_t step = UINT32_MAX / count;
    auto sorted = rising(count, step, step);
    auto queries = random_array<uint32_t>(1, len);
    Array<uint32_t> places(len);
    return bench.measure(places, [&] { binary_search<<<groups(len), GROUP>>>(sorted.data, count, queries.data, places.data, len); });
}
