// Runs the rows of a CUB benchmark, which it takes and prints in the form of benches/speed.
#pragma once
#include <cub/version.cuh>
#include <string>

#include "timing.cuh"

using Wide = unsigned long long;

template <class T, class Term> __global__ void add_terms(unsigned len, Term term, T *sum) {
    T own = 0;
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < len; i += gridDim.x * blockDim.x) own += term(i);
    atomicAdd(sum, own);
}

// A sum that owes nothing to CUB.
template <class T, class Term> T total(unsigned len, Term term) {
    T *on_device, sum;
    check(cudaMalloc(&on_device, sizeof(T)));
    check(cudaMemset(on_device, 0, sizeof(T)));
    add_terms<<<1024, 256>>>(len, term, on_device);
    check(cudaMemcpy(&sum, on_device, sizeof(T), cudaMemcpyDeviceToHost));
    check(cudaFree(on_device));
    return sum;
}

template <class T> T first(const T *array) {
    T element;
    check(cudaMemcpy(&element, array, sizeof(T), cudaMemcpyDeviceToHost));
    return element;
}

struct Row {
    Work work;
    // Asked after one run on new inputs.
    std::function<bool()> is_right;
    // Runs before each run, and is not timed.
    Work prepare = [] {};
};

// Checks a row's result, and then gives its median time.
inline double checked_time(const Timer &timer, const std::string &name, const Row &row, bool is_wall = false) {
    row.prepare();
    row.work();
    if (!row.is_right()) {
        std::fprintf(stderr, "the result of %s is wrong\n", name.c_str());
        std::exit(1);
    }
    return timer.median([&] {
        row.prepare();
        if (!is_wall) return on_device(row.work);
        check(cudaDeviceSynchronize());
        return wall(row.work);
    });
}

// Each benchmark defines this.
double time_row(const Timer &timer, std::string name, unsigned len);

int main(int argc, char **argv) {
    std::printf("# CUB %d.%d.%d\n", CUB_MAJOR_VERSION, CUB_MINOR_VERSION, CUB_SUBMINOR_VERSION);
    bool is_quick = argc > 1 && std::string(argv[1]) == "--quick";
    Timer timer(is_quick ? 10 : 200);
    for (int index = 1 + is_quick; index < argc; index++) {
        std::string word = argv[index];
        size_t at = word.find('@');
        int log = at == word.npos ? 28 : std::stoi(word.substr(at + 1));
        std::printf("%-28s %9.4f\n", argv[index], time_row(timer, word.substr(0, at), 1u << log));
    }
}
