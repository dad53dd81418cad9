// Makes inputs, times a kernel and sums its output, as inputs.rs, bench.rs and output.rs do.
#pragma once
#include <algorithm>
#include <vector>

#include "../common/common.cuh"

// Our default workgroups.
constexpr int GROUP = 256;
const dim3 TILE_GROUP(32, 8);

inline int groups(size_t len) { return (len + GROUP - 1) / GROUP; }
inline dim3 tiles(int columns, int rows, int layers = 1) { return dim3((columns + 31) / 32, (rows + 7) / 8, layers); }

__device__ inline int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int global_row() { return blockIdx.y * blockDim.y + threadIdx.y; }

// It starts as zeros.
template <class T> struct Array {
    T *data;
    int len;

    explicit Array(int len) : len(len) {
        check(cudaMalloc(&data, sizeof(T) * len));
        check(cudaMemset(data, 0, sizeof(T) * len));
    }
    Array(Array &&other) : data(other.data), len(other.len) { other.data = nullptr; }
    ~Array() { check(cudaFree(data)); }
};

// A Rust array as an element.
template <class T, int N> struct Several {
    T parts[N];
};

template <class Body> __global__ void each_index(int len, Body body) {
    if (global_index() < len) body(global_index());
}

template <class Body> void for_each_index(int len, Body body) { each_index<<<groups(len), GROUP>>>(len, body); }

__device__ inline uint32_t word(uint32_t seed, int index) { return random_key(random_key(seed) + index); }
__device__ inline float unit(uint32_t word) { return (word >> 8) * (1.0f / 16777216.0f); }

// Random words, or floats from 0 to 1. An element may be a struct of several `Number`s.
template <class T, class Number = T> Array<T> random_array(uint32_t seed, int len) {
    Array<T> array(len);
    Number *numbers = (Number *)array.data;
    for_each_index(len * (sizeof(T) / sizeof(Number)), [=] __device__(int i) {
        numbers[i] = std::is_integral<Number>::value ? Number(word(seed, i)) : Number(unit(word(seed, i)));
    });
    return array;
}

inline Array<uint32_t> rising(int len, uint32_t step, uint32_t spread) {
    Array<uint32_t> array(len);
    uint32_t *numbers = array.data;
    for_each_index(len, [=] __device__(int i) { numbers[i] = step * i + random_key(i) % spread; });
    return array;
}

__device__ inline double digest(uint32_t x) { return x % 65521; }
__device__ inline double digest(uint64_t x) { return x % 65521; }
__device__ inline double digest(double x) { return x < 0 ? -2 * x : x; }
__device__ inline double digest(float x) { return digest(double(x)); }

template <class T, int N> __device__ double digest(Several<T, N> x) {
    double sum = 0;
    for (int index = 0; index < N; index++) sum += (index + 1) * digest(x.parts[index]);
    return sum;
}

constexpr int PARTIAL_SUMS = 1 << 16;

template <class T> __global__ void add_digests(const T *elements, int len, double *sums) {
    for (int index = global_index(); index < len; index += PARTIAL_SUMS)
        sums[global_index()] += (random_key(index) % 256 + 1) * digest(elements[index]);
}

template <class T> double checksum(const Array<T> &output) {
    Array<double> sums(PARTIAL_SUMS);
    add_digests<<<groups(PARTIAL_SUMS), GROUP>>>(output.data, output.len, sums.data);
    std::vector<double> on_host(PARTIAL_SUMS);
    check(cudaMemcpy(on_host.data(), sums.data, sizeof(double) * PARTIAL_SUMS, cudaMemcpyDeviceToHost));
    double total = 0;
    for (double sum : on_host) total += sum;
    return total;
}

struct Measurement {
    double time, checksum;
};

struct Bench {
    // In milliseconds.
    double warm_up;
    int runs;

    template <class T, class Launch> Measurement measure(const Array<T> &output, Launch launch) const {
        launch();
        check(cudaGetLastError());
        double sum = checksum(output);
        auto time = [&] {
            double start = now();
            launch();
            check(cudaDeviceSynchronize());
            return now() - start;
        };
        for (double start = now(); now() - start < warm_up;) time();
        std::vector<double> times(runs);
        std::generate(times.begin(), times.end(), time);
        std::sort(times.begin(), times.end());
        return {times[runs / 2], sum};
    }
};
