// What the CUDA benchmarks share: errors, the clock and the random numbers.
#pragma once
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

inline void check(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

// In milliseconds.
inline double now() {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// The same as `random` in keys.rs.
__host__ __device__ inline uint32_t random_key(uint32_t x) {
    x *= 0x9e3779b1u;
    x ^= x >> 15;
    x *= 0x85ebca6bu;
    x ^= x >> 15;
    x *= 0xc2b2ae35u;
    return x ^ x >> 15;
}
