// Times CUDA and CUB on the work of benches/speed.rs, and prints rows in the same form.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <vector>

constexpr int RUNS = 15, WARM_UP_RUNS = 100;

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

__global__ void fill(unsigned *keys, float *floats, unsigned len) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, x = i;
    for (unsigned factor : {0x9e3779b1u, 0x85ebca6bu, 0xc2b2ae35u}) {
        x *= factor;
        x ^= x >> 15;
    }
    if (i < len) keys[i] = x, floats[i] = x >> 20;
}

__global__ void saxpy(float a, const float *__restrict__ x, float *y, unsigned len) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len) y[i] += a * x[i];
}

template <class T> static T *allocate(size_t count) {
    T *memory;
    check(cudaMalloc(&memory, count * sizeof(T)));
    check(cudaMemset(memory, 0, count * sizeof(T)));
    return memory;
}

template <class Work> static void row(const char *name, Work work) {
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    for (int run = 0; run < WARM_UP_RUNS; run++) work();
    std::vector<float> times(RUNS);
    for (float &time : times) {
        check(cudaEventRecord(start));
        work();
        check(cudaEventRecord(stop));
        check(cudaEventSynchronize(stop));
        check(cudaEventElapsedTime(&time, start, stop));
    }
    check(cudaGetLastError());
    std::sort(times.begin(), times.end());
    std::printf("%-16s %9.4f\n", name, times[RUNS / 2]);
}

int main(int argc, char **argv) {
    unsigned len = 1u << (argc > 1 ? std::atoi(argv[1]) : 28), groups = (len + 255) / 256;
    unsigned *keys = allocate<unsigned>(len), *out = allocate<unsigned>(len);
    float *x = allocate<float>(len), *y = allocate<float>(len);
    fill<<<groups, 256>>>(keys, x, len);

    size_t sum_bytes = 0, sort_bytes = 0;
    check(cub::DeviceReduce::Sum(nullptr, sum_bytes, keys, out, len));
    check(cub::DeviceRadixSort::SortKeys(nullptr, sort_bytes, keys, out, len));
    char *scratch = allocate<char>(std::max(sum_bytes, sort_bytes));

    std::printf("# CUB %d.%d.%d\n", CUB_MAJOR_VERSION, CUB_MINOR_VERSION, CUB_SUBMINOR_VERSION);
    row("saxpy", [&] { saxpy<<<groups, 256>>>(2.0f, x, y, len); });
    row("sum", [&] { check(cub::DeviceReduce::Sum(scratch, sum_bytes, keys, out, len)); });
    row("sort", [&] { check(cub::DeviceRadixSort::SortKeys(scratch, sort_bytes, keys, out, len)); });
}
