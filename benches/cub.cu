// Times CUDA and CUB on the work of benches/speed, and checks their results. It takes and prints rows in the same form.
#include <cub/cub.cuh>
#include <map>
#include <string>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "common/rows.cuh"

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

bool is_close(double sum, double exact) { return std::abs(sum - exact) <= 1e-3 * exact; }

// The same for any order of the keys, each with its value if it has one.
template <class Key> Wide fingerprint(const Key *keys, const unsigned *values, unsigned len) {
    return total<Wide>(len, [=] __device__(unsigned i) {
        return random_key(random_key(keys[i]) + unsigned(Wide(keys[i]) >> 32) + (values ? values[i] : 0));
    });
}

template <class Key>
bool is_sorted_copy(const Key *sorted, const Key *keys, unsigned len, const unsigned *moved = nullptr,
                    const unsigned *values = nullptr) {
    return total<Wide>(len - 1, [=] __device__(unsigned i) { return sorted[i] > sorted[i + 1]; }) == 0 &&
           fingerprint(sorted, moved, len) == fingerprint(keys, values, len);
}

bool is_saxpy(const float *y, const float *x, unsigned len) {
    return total<Wide>(len, [=] __device__(unsigned i) { return y[i] != 2.0f * x[i]; }) == 0;
}

bool is_sum(const unsigned *sum, const unsigned *keys, unsigned len) {
    return first(sum) == total<unsigned>(len, [=] __device__(unsigned i) { return keys[i]; });
}

bool is_dot(const float *dot, const float *x, const float *y, unsigned len) {
    return is_close(first(dot), total<double>(len, [=] __device__(unsigned i) { return x[i] * y[i]; }));
}

bool is_xor(unsigned bits, const unsigned *keys, unsigned len) {
    for (int bit = 0; bit < 32; bit++)
        bits ^= total<unsigned>(len, [=] __device__(unsigned i) { return keys[i] >> bit & 1; }) % 2 << bit;
    return bits == 0;
}

bool is_cumsum(const unsigned *sums, const unsigned *keys, unsigned len) {
    return total<Wide>(len, [=] __device__(unsigned i) { return sums[i] != (i ? sums[i - 1] : 0) + keys[i]; }) == 0;
}

// A sum of floats has lost the bits of its terms, so this checks some that are ever further on.
bool is_cumsum(const float *sums, const float *x, unsigned len) {
    for (; len > 0; len /= 3)
        if (!is_close(first(sums + len - 1), total<double>(len, [=] __device__(unsigned i) { return x[i]; }))) return false;
    return true;
}

bool is_odd_part(const unsigned *odd, unsigned count, const unsigned *keys, unsigned len) {
    auto hash_of_odd = [=] __device__(unsigned i) { return keys[i] % 2 * random_key(random_key(keys[i])); };
    return count == total<unsigned>(len, [=] __device__(unsigned i) { return keys[i] % 2; }) &&
           fingerprint(odd, nullptr, count) == total<Wide>(len, hash_of_odd);
}

// A name that ends in `-wall` gives the wall time of that work and a wait.
double time_row(const Timer &timer, std::string name, unsigned len) {
    // Ten arrays of words, and then room for CUB's scratch memory.
    size_t bytes = size_t(len) * 12 + (1 << 24);
    unsigned *keys;
    check(cudaMalloc(&keys, size_t(len) * 40 + bytes));
    auto array = [&](size_t index) { return keys + index * len; };
    unsigned *sparse = array(1), *out = array(2), *values = array(3), groups = (len + 255) / 256;
    float *x = (float *)array(4), *y = (float *)array(5), *floats = (float *)out;
    Wide *wide = (Wide *)array(6), *wide_out = (Wide *)array(8);
    void *scratch = array(10);
    fill<<<groups, 256>>>(keys, sparse, wide, x, y, len);
    check(cudaMemset(out, 0, size_t(len) * 4));

    using namespace cub;
    auto sort = [&](unsigned *from) {
        return Row{[&, from] { check(DeviceRadixSort::SortKeys(scratch, bytes, from, out, len)); },
                   [&, from] { return is_sorted_copy(out, from, len); }};
    };
    auto launches = [&](unsigned count) {
        return Row{[=] { for (unsigned launch = 0; launch < count; launch++) increment<<<1, 32>>>(out); },
                   [=] { return first(out) == count; }};
    };
    auto products = thrust::make_transform_iterator(thrust::counting_iterator<unsigned>(0), Product{x, y});
    std::map<std::string, Row> rows = {
        {"launches", launches(1000)},
        {"launch-and-wait", launches(1)},
        {"saxpy", {[&] { saxpy<<<groups, 256>>>(2.0f, x, floats, len); }, [&] { return is_saxpy(floats, x, len); }}},
        {"sum", {[&] { check(DeviceReduce::Sum(scratch, bytes, keys, out, len)); }, [&] { return is_sum(out, keys, len); }}},
        {"dot",
         {[&] { check(DeviceReduce::Sum(scratch, bytes, products, floats, len)); }, [&] { return is_dot(floats, x, y, len); }}},
        {"reduce",
         {[&] { check(DeviceReduce::Reduce(scratch, bytes, keys, out, len, Xor(), 7u)); },
          [&] { return is_xor(first(out) ^ 7, keys, len); }}},
        {"cumsum",
         {[&] { check(DeviceScan::InclusiveSum(scratch, bytes, keys, out, len)); }, [&] { return is_cumsum(out, keys, len); }}},
        {"cumsum-f32",
         {[&] { check(DeviceScan::InclusiveSum(scratch, bytes, x, y, len)); }, [&] { return is_cumsum(y, x, len); }}},
        {"filter",
         {[&] { check(DeviceSelect::If(scratch, bytes, keys, out, values, len, IsOdd())); },
          [&] { return is_odd_part(out, first(values), keys, len); }}},
        {"sort", sort(keys)},
        {"sort-low-entropy", sort(sparse)},
        {"sort-sorted", sort(values)},
        {"sort-pairs",
         {[&] { check(DeviceRadixSort::SortPairs(scratch, bytes, keys, out, sparse, values, len)); },
          [&] { return is_sorted_copy(out, keys, len, values, sparse); }}},
        {"sort-u64",
         {[&] { check(DeviceRadixSort::SortKeys(scratch, bytes, wide, wide_out, len)); },
          [&] { return is_sorted_copy(wide_out, wide, len); }}},
        {"sort-by",
         {[&] { check(DeviceMergeSort::StableSortKeys(scratch, bytes, out, len, Less())); },
          [&] { return is_sorted_copy(out, keys, len); },
          [&] { check(cudaMemcpyAsync(out, keys, size_t(len) * 4, cudaMemcpyDeviceToDevice)); }}},
    };
    check(DeviceRadixSort::SortKeys(scratch, bytes, keys, values, len));

    size_t suffix = name.rfind("-wall");
    bool is_wall = suffix != name.npos || name.rfind("launch", 0) == 0;
    double time = checked_time(timer, name, rows.at(name.substr(0, suffix)), is_wall);
    check(cudaFree(keys));
    return time;
}
