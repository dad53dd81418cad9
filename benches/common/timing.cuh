// Times work as speed/bench.rs and speed/clock.rs do. All times are in milliseconds.
#pragma once
#include <algorithm>
#include <functional>
#include <vector>

#include "common.cuh"

using Work = std::function<void()>;
using Run = std::function<double()>;

inline double on_device(const Work &work) {
    static cudaEvent_t start, stop;
    if (!start) {
        check(cudaEventCreate(&start));
        check(cudaEventCreate(&stop));
    }
    float time;
    check(cudaEventRecord(start));
    work();
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&time, start, stop));
    return time;
}

inline double wall(const Work &work) {
    double start = now();
    work();
    check(cudaDeviceSynchronize());
    return now() - start;
}

// Arithmetic whose time shows the clock. The store keeps the compiler from removing it.
__global__ void hash_for_nothing(unsigned *out) {
    unsigned hash = blockIdx.x * blockDim.x + threadIdx.x;
    for (int round = 0; round < 50; round++) hash = random_key(hash);
    if (hash == 1 && out) *out = hash;
}

class Timer {
    static constexpr size_t RUNS = 15;
    static constexpr double MEASURING = 10, PROBING = 1000, PATIENCE = 5000;
    double warm_up, full_clock = 1e9;

    static double probe() {
        return on_device([] { hash_for_nothing<<<1 << 16, 256>>>(nullptr); });
    }

    double measure(const Run &run) const {
        run();
        for (double start = now(); now() - start < warm_up;) run();
        std::vector<double> times;
        for (double start = now(); times.size() < RUNS || now() - start < MEASURING;) times.push_back(run());
        check(cudaGetLastError());
        std::sort(times.begin(), times.end());
        return times[times.size() / 2];
    }

  public:
    explicit Timer(double warm_up) : warm_up(warm_up) {
        probe();
        for (double start = now(); now() - start < PROBING;) full_clock = std::min(full_clock, probe());
    }

    // Measures again until the GPU is at its full clock both before and after.
    double median(const Run &run) const {
        for (double start = now(); now() - start < PATIENCE;) {
            if (probe() > 1.05 * full_clock) continue;
            double time = measure(run);
            if (probe() <= 1.05 * full_clock) return time;
        }
        std::puts("# the next row ran below the full clock");
        return measure(run);
    }
};
