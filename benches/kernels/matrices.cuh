// The twins of matrices.rs.
#include "bench.cuh"

__global__ void matmul(int n, const float *a, const float *b, float *c) {
    int row = global_row(), column = global_index();
    if (row >= n || column >= n) return;
    float sum = 0.0f;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

Measurement run_matmul(const Bench &bench) {
    int n = 2048;
    auto a = random_array<float>(1, n * n);
    auto b = random_array<float>(2, n * n);
    Array<float> c(n * n);
    return bench.measure(c, [&] { matmul<<<tiles(n, n), TILE_GROUP>>>(n, a.data, b.data, c.data); });
}

constexpr int TILE = 16;

__global__ void matmul_tiled(const float *__restrict__ a, const float *__restrict__ b, float *c, int n) {
    __shared__ float left[TILE][TILE];
    __shared__ float right[TILE][TILE];
    int row = global_row(), column = global_index();
    int y = threadIdx.y, x = threadIdx.x;
    float sum = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

Measurement run_matmul_tiled(const Bench &bench) {
    int n = 4096;
    auto a = random_array<float>(1, n * n);
    auto b = random_array<float>(2, n * n);
    Array<float> c(n * n);
    return bench.measure(c, [&] { matmul_tiled<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(a.data, b.data, c.data, n); });
}

__global__ void sparse_product(const uint32_t *__restrict__ starts, const uint32_t *__restrict__ columns,
                               const float *__restrict__ values, const float *__restrict__ x, float *y, int rows) {
    int row = global_index();
    if (row >= rows) return;
    float sum = 0.0f;
    for (int entry = starts[row], end = starts[row + 1]; entry < end; entry++) sum += values[entry] * x[columns[entry]];
    y[row] = sum;
}

Measurement run_sparse_product(const Bench &bench) {
    int rows = 1 << 22, entries = 16 * (rows + 1);
    auto starts = rising(rows + 1, 16, 16);
    Array<uint32_t> columns(entries);
    uint32_t *column = columns.data;
    for_each_index(entries, [=] __device__(int i) { column[i] = (i / 16 + word(1, i) % 4096) % rows; });
    auto values = random_array<float>(2, entries);
    auto x = random_array<float>(3, rows);
    Array<float> y(rows);
    return bench.measure(y, [&] {
        sparse_product<<<groups(rows), GROUP>>>(starts.data, columns.data, values.data, x.data, y.data, rows);
    });
}

__global__ void softmax(int width, const float *scores, float *shares, int rows) {
    if (global_index() >= rows) return;
    int start = global_index() * width;
    const float *row = scores + start;
    float largest = -INFINITY;
    for (int column = 0; column < width; column++) largest = fmaxf(largest, row[column]);
    float total = 0.0f;
    for (int column = 0; column < width; column++) total += expf(row[column] - largest);
    for (int column = 0; column < width; column++) shares[start + column] = expf(row[column] - largest) / total;
}

Measurement run_softmax(const Bench &bench) {
    int rows = 1 << 23, width = 10;
    auto scores = random_array<float>(1, rows * width);
    Array<float> shares(scores.len);
    return bench.measure(shares, [&] { softmax<<<groups(rows), GROUP>>>(width, scores.data, shares.data, rows); });
}

template <class Combine> __device__ float workgroup_reduce(float value, Combine combine) {
    __shared__ float totals[GROUP / 32];
    for (int step = 1; step < 32; step *= 2) value = combine(value, __shfl_xor_sync(~0u, value, step));
    if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = value;
    __syncthreads();
    value = totals[0];
    for (int warp = 1; warp < GROUP / 32; warp++) value = combine(value, totals[warp]);
    __syncthreads();
    return value;
}

__global__ void softmax_groups(const float *__restrict__ scores, float *shares, int width) {
    int row = blockIdx.x;
    float largest = -INFINITY;
    for (int column = threadIdx.x; column < width; column += GROUP) largest = fmaxf(largest, scores[row * width + column]);
    largest = workgroup_reduce(largest, [](float a, float b) { return fmaxf(a, b); });
    float total = 0.0f;
    for (int column = threadIdx.x; column < width; column += GROUP) total += expf(scores[row * width + column] - largest);
    total = workgroup_reduce(total, [](float a, float b) { return a + b; });
    for (int column = threadIdx.x; column < width; column += GROUP)
        shares[row * width + column] = expf(scores[row * width + column] - largest) / total;
}

Measurement run_softmax_groups(const Bench &bench) {
    int rows = 1 << 15, width = 4096;
    auto scores = random_array<float>(1, rows * width);
    Array<float> shares(scores.len);
    return bench.measure(shares, [&] { softmax_groups<<<rows, GROUP>>>(scores.data, shares.data, width); });
}
