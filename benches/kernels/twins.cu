// Times the CUDA twins of the kernels that it is given the names of, and prints a name, a time and a checksum for each.
// A twin follows its Rust line for line, with the same workgroups, and with `int` for `usize`.
#include <map>
#include <string>

#include "grids.cuh"
#include "integers.cuh"
#include "lookups.cuh"
#include "maths.cuh"
#include "matrices.cuh"
#include "path_tracer.cuh"
#include "points.cuh"

const std::map<std::string, Measurement (*)(const Bench &)> ROWS = {
    {"stencil", run_stencil},
    {"blur", run_blur},
    {"lattice-boltzmann", run_lattice_boltzmann},
    {"nearest", run_nearest},
    {"gravity", run_gravity},
    {"k-means", run_k_means},
    {"exp-sin-ln", run_exp_sin_ln},
    {"exp-sin-ln-f64", run_exp_sin_ln_f64},
    {"pow-tanh-atan2", run_pow_tanh_atan2},
    {"mandelbrot", run_mandelbrot},
    {"monte-carlo", run_monte_carlo},
    {"path-tracer", run_path_tracer},
    {"matmul", run_matmul},
    {"matmul-tiled", run_matmul_tiled},
    {"sparse-product", run_sparse_product},
    {"softmax", run_softmax},
    {"softmax-groups", run_softmax_groups},
    {"hash-rounds", run_hash_rounds},
    {"sha-256", run_sha_256},
    {"edit-distance", run_edit_distance},
    {"histogram", run_histogram},
    {"hash-probe", run_hash_probe},
    {"binary-search", run_binary_search},
};

// main.rs has the same values.
constexpr Bench FULL = {100, 9}, QUICK = {20, 5};
constexpr double WAKING = 500;

int main(int argc, char **argv) {
    bool is_quick = argc > 1 && std::string(argv[1]) == "--quick";
    std::printf("# nvcc %d.%d\n", __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__);
    double waking = WAKING;
    for (int index = 1 + is_quick; index < argc; index++) {
        Bench bench = is_quick ? QUICK : FULL;
        bench.warm_up += waking;
        waking = 0;
        Measurement measurement = ROWS.at(argv[index])(bench);
        std::printf("%-18s %9.4f %24.16e\n", argv[index], measurement.time, measurement.checksum);
    }
}
