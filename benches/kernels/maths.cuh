// The twins of maths.rs.
#pragma once
#include "bench.cuh"

constexpr float TAU = 6.2831853f;

__global__ void exp_sin_ln(uint32_t steps, const float *starts, float *sums, int len) {
    if (global_index() >= len) return;
    float x = starts[global_index()];
    float sum = 0.0f;
    for (uint32_t step = 0; step < steps; step++) {
        sum += expf(-x) * sinf(3.0f * x) + logf(1.0f + x);
        x += 0.05f;
    }
    sums[global_index()] = sum;
}

Measurement run_exp_sin_ln(const Bench &bench) {
    int len = 1 << 24;
    auto starts = random_array<float>(1, len);
    Array<float> sums(len);
    return bench.measure(sums, [&] { exp_sin_ln<<<groups(len), GROUP>>>(64, starts.data, sums.data, len); });
}

__global__ void exp_sin_ln_f64(uint32_t steps, const double *starts, double *sums, int len) {
    if (global_index() >= len) return;
    double x = starts[global_index()];
    double sum = 0.0;
    for (uint32_t step = 0; step < steps; step++) {
        sum += exp(-x) * sin(3.0 * x) + log(1.0 + x);
        x += 0.05;
    }
    sums[global_index()] = sum;
}

Measurement run_exp_sin_ln_f64(const Bench &bench) {
    int len = 1 << 23;
    auto starts = random_array<double>(1, len);
    Array<double> sums(len);
    return bench.measure(sums, [&] { exp_sin_ln_f64<<<groups(len), GROUP>>>(64, starts.data, sums.data, len); });
}

__global__ void pow_tanh_atan2(uint32_t steps, float exponent, const float *__restrict__ starts, float *sums, int len) {
    if (global_index() >= len) return;
    float start = starts[global_index()];
    float sum = 0.0f;
    for (uint32_t step = 1; step <= steps; step++) {
        float x = start + 0.03f * step;
        sum += powf(x, exponent) + tanhf(x - 1.0f) + atan2f(x, 1.5f - x);
    }
    sums[global_index()] = sum;
}

Measurement run_pow_tanh_atan2(const Bench &bench) {
    int len = 1 << 23;
    auto starts = random_array<float>(1, len);
    Array<float> sums(len);
    return bench.measure(sums, [&] { pow_tanh_atan2<<<groups(len), GROUP>>>(64, 1.7f, starts.data, sums.data, len); });
}

__global__ void mandelbrot(uint32_t limit, uint32_t *counts, int height, int width) {
    int row = global_row(), column = global_index();
    if (row >= height || column >= width) return;
    float cx = 3.0f * column / width - 2.0f;
    float cy = 3.0f * row / height - 1.5f;
    float x = 0.0f, y = 0.0f;
    uint32_t count = 0;
    while (count < limit && x * x + y * y <= 4.0f) {
        float next = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next;
        count += 1;
    }
    counts[row * width + column] = count;
}

Measurement run_mandelbrot(const Bench &bench) {
    int side = 8192;
    Array<uint32_t> counts(side * side);
    return bench.measure(counts, [&] { mandelbrot<<<tiles(side, side), TILE_GROUP>>>(512, counts.data, side, side); });
}

struct Rng {
    uint32_t state;

    __device__ explicit Rng(uint32_t seed) : state(seed * 0x9e3779b1u) {}

    __device__ float uniform() {
        state = state * 747796405u + 2891336453u;
        uint32_t word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
        return ((((word >> 22) ^ word) >> 8) + 1) / 16777216.0f;
    }

    __device__ float normal() {
        float radius = sqrtf(-2.0f * logf(uniform()));
        return radius * cosf(TAU * uniform());
    }
};

struct Market {
    float spot, strike, rate, volatility;
};

__global__ void monte_carlo(Market market, uint32_t steps, float *payoffs, int len) {
    if (global_index() >= len) return;
    Rng rng(global_index());
    float dt = 1.0f / steps;
    float drift = (market.rate - 0.5f * market.volatility * market.volatility) * dt;
    float price = market.spot;
    float total = 0.0f;
    for (uint32_t step = 0; step < steps; step++) {
        price *= expf(drift + market.volatility * sqrtf(dt) * rng.normal());
        total += price;
    }
    payoffs[global_index()] = fmaxf(total / steps - market.strike, 0.0f) * expf(-market.rate);
}

Measurement run_monte_carlo(const Bench &bench) {
    int len = 1 << 23;
    Market market = {100.0f, 90.0f, 0.05f, 0.3f};
    Array<float> payoffs(len);
    return bench.measure(payoffs, [&] { monte_carlo<<<groups(len), GROUP>>>(market, 64, payoffs.data, len); });
}
