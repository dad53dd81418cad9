// Times CUDA and CUB on the work of benches/speed. It takes and prints rows in the same form.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <functional>
#include <map>
#include <string>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <vector>

constexpr int RUNS = 15;
constexpr double WARM_UP_MS = 200;
using Work = std::function<void()>;
using Wide = unsigned long long;

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

__device__ unsigned random_key(unsigned x) {
    for (unsigned factor : {0x9e3779b1u, 0x85ebca6bu, 0xc2b2ae35u}) {
        x *= factor;
        x ^= x >> 15;
    }
    return x;
}

__global__ void fill(unsigned *keys, unsigned *sparse, Wide *wide, float *x, float *y, unsigned len) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, key = random_key(i);
    if (i >= len) return;
    keys[i] = key, wide[i] = Wide(key) << 32 | random_key(key), x[i] = y[len - 1 - i] = (key >> 8) / 16777216.0f;
    sparse[i] = random_key(4 * i) & random_key(4 * i + 1) & random_key(4 * i + 2) & random_key(4 * i + 3);
}

__global__ void saxpy(float a, const float *__restrict__ x, float *y, unsigned len) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len) y[i] += a * x[i];
}

__global__ void increment(unsigned *counts) { counts[threadIdx.x] += 1; }

struct Product {
    const float *x, *y;
    __device__ float operator()(unsigned i) const { return x[i] * y[i]; }
};
struct Xor {
    __device__ unsigned operator()(unsigned a, unsigned b) const { return a ^ b; }
};
struct IsOdd {
    __device__ bool operator()(unsigned key) const { return key % 2 == 1; }
};
struct Less {
    __device__ bool operator()(unsigned a, unsigned b) const { return a < b; }
};

static double now() {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

static double median(std::function<double()> run) {
    run();
    for (double start = now(); now() - start < WARM_UP_MS;) run();
    std::vector<double> times(RUNS);
    std::generate(times.begin(), times.end(), run);
    check(cudaGetLastError());
    std::sort(times.begin(), times.end());
    return times[RUNS / 2];
}

static double on_device(Work work, Work prepare = [] {}) {
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    return median([&] {
        float time;
        prepare();
        check(cudaEventRecord(start));
        work();
        check(cudaEventRecord(stop));
        check(cudaEventSynchronize(stop));
        check(cudaEventElapsedTime(&time, start, stop));
        return time;
    });
}

static double launches(unsigned *counts, int count) {
    return median([&] {
        double start = now();
        for (int launch = 0; launch < count; launch++) increment<<<1, 32>>>(counts);
        check(cudaDeviceSynchronize());
        return now() - start;
    });
}

static double time_row(const std::string &name, unsigned len) {
    // Ten arrays of words, and then room for CUB's scratch memory.
    size_t bytes = size_t(len) * 12 + (1 << 24);
    unsigned *keys;
    check(cudaMalloc(&keys, size_t(len) * 40 + bytes));
    auto array = [&](size_t index) { return keys + index * len; };
    unsigned *sparse = array(1), *out = array(2), *values = array(3), groups = (len + 255) / 256;
    float *x = (float *)array(4), *y = (float *)array(5);
    Wide *wide = (Wide *)array(6), *wide_out = (Wide *)array(8);
    void *scratch = array(10);
    fill<<<groups, 256>>>(keys, sparse, wide, x, y, len);

    using namespace cub;
    auto sort = [&](unsigned *from, unsigned *to) { check(DeviceRadixSort::SortKeys(scratch, bytes, from, to, len)); };
    auto products = thrust::make_transform_iterator(thrust::counting_iterator<unsigned>(0), Product{x, y});
    std::map<std::string, Work> rows = {
        {"saxpy", [&] { saxpy<<<groups, 256>>>(2.0f, x, y, len); }},
        {"sum", [&] { check(DeviceReduce::Sum(scratch, bytes, keys, out, len)); }},
        {"dot", [&] { check(DeviceReduce::Sum(scratch, bytes, products, (float *)out, len)); }},
        {"reduce", [&] { check(DeviceReduce::Reduce(scratch, bytes, keys, out, len, Xor(), 7u)); }},
        {"cumsum", [&] { check(DeviceScan::InclusiveSum(scratch, bytes, keys, out, len)); }},
        {"cumsum-f32", [&] { check(DeviceScan::InclusiveSum(scratch, bytes, x, y, len)); }},
        {"filter", [&] { check(DeviceSelect::If(scratch, bytes, keys, out, values, len, IsOdd())); }},
        {"sort", [&] { sort(keys, out); }},
        {"sort-low-entropy", [&] { sort(sparse, out); }},
        {"sort-sorted", [&] { sort(values, out); }},
        {"sort-pairs", [&] { check(DeviceRadixSort::SortPairs(scratch, bytes, keys, out, sparse, values, len)); }},
        {"sort-u64", [&] { check(DeviceRadixSort::SortKeys(scratch, bytes, wide, wide_out, len)); }},
        {"sort-by", [&] { check(DeviceMergeSort::StableSortKeys(scratch, bytes, out, len, Less())); }},
    };
    sort(keys, values);
    Work unsort = [&] { check(cudaMemcpyAsync(out, keys, size_t(len) * 4, cudaMemcpyDeviceToDevice)); };
    double time = name == "launches"          ? launches(out, 1000)
                  : name == "launch-and-wait" ? launches(out, 1)
                  : name == "sort-by"         ? on_device(rows.at(name), unsort)
                                              : on_device(rows.at(name));
    check(cudaFree(keys));
    return time;
}

int main(int argc, char **argv) {
    std::printf("# CUB %d.%d.%d\n", CUB_MAJOR_VERSION, CUB_MINOR_VERSION, CUB_SUBMINOR_VERSION);
    for (int index = 1; index < argc; index++) {
        std::string word = argv[index];
        size_t at = word.find('@');
        int log = at == word.npos ? 28 : std::stoi(word.substr(at + 1));
        std::printf("%-20s %9.4f\n", argv[index], time_row(word.substr(0, at), 1u << log));
    }
}
