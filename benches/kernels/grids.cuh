// The twins of grids.rs.
#include "bench.cuh"

__global__ void stencil(float rate, const float *__restrict__ from, float *to, int depth, int height, int width) {
    int z = blockIdx.z, y = global_row(), x = global_index();
    if (x >= width || y >= height) return;
    if (x == 0 || y == 0 || z == 0 || x == width - 1 || y == height - 1 || z == depth - 1) return;
    auto at = [=](int z, int y, int x) { return (z * height + y) * width + x; };
    float centre = from[at(z, y, x)];
    float around = from[at(z, y, x - 1)] + from[at(z, y, x + 1)] + from[at(z, y - 1, x)] + from[at(z, y + 1, x)] +
                   from[at(z - 1, y, x)] + from[at(z + 1, y, x)];
    to[at(z, y, x)] = centre + rate * (around - 6.0f * centre);
}

Measurement run_stencil(const Bench &bench) {
    int side = 512;
    auto from = random_array<float>(1, side * side * side);
    Array<float> to(from.len);
    return bench.measure(to, [&] { stencil<<<tiles(side, side, side), TILE_GROUP>>>(0.1f, from.data, to.data, side, side, side); });
}

__global__ void blur(int width, int height, const float *__restrict__ weights, const float *__restrict__ image, float *blurred) {
    int row = global_row(), column = global_index();
    if (row >= height || column >= width) return;
    float sum = 0.0f;
    for (int dy = -3; dy <= 3; dy++) {
        for (int dx = -3; dx <= 3; dx++) {
            int y = min(max(row + dy, 0), height - 1);
            int x = min(max(column + dx, 0), width - 1);
            sum += weights[(dy + 3) * 7 + dx + 3] * image[y * width + x];
        }
    }
    blurred[row * width + column] = sum;
}

Measurement run_blur(const Bench &bench) {
    int side = 8192;
    auto weights = random_array<float>(1, 49);
    auto image = random_array<float>(2, side * side);
    Array<float> blurred(image.len);
    return bench.measure(blurred, [&] { blur<<<tiles(side, side), TILE_GROUP>>>(side, side, weights.data, image.data, blurred.data); });
}

__global__ void lattice_boltzmann(float omega, const float *from, float *to, int height, int width) {
    constexpr int DIRECTIONS[9][2] = {{0, 0}, {1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
    constexpr float WEIGHTS[9] = {4.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};
    int y = global_row(), x = global_index();
    if (y >= height || x >= width) return;
    float f[9];
    float density = 0.0f;
    float ux = 0.0f;
    float uy = 0.0f;
    for (int q = 0; q < 9; q++) {
        int dx = DIRECTIONS[q][0], dy = DIRECTIONS[q][1];
        int source_x = (x - dx + width) % width;
        int source_y = (y - dy + height) % height;
        f[q] = from[(q * height + source_y) * width + source_x];
        density += f[q];
        ux += f[q] * dx;
        uy += f[q] * dy;
    }
    ux /= density;
    uy /= density;
    for (int q = 0; q < 9; q++) {
        int dx = DIRECTIONS[q][0], dy = DIRECTIONS[q][1];
        float along = 3.0f * (dx * ux + dy * uy);
        float equilibrium = WEIGHTS[q] * density * (1.0f + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
        to[(q * height + y) * width + x] = f[q] + omega * (equilibrium - f[q]);
    }
}

Measurement run_lattice_boltzmann(const Bench &bench) {
    int side = 4096;
    auto from = random_array<float>(1, 9 * side * side);
    Array<float> to(from.len);
    return bench.measure(to, [&] { lattice_boltzmann<<<tiles(side, side), TILE_GROUP>>>(0.8f, from.data, to.data, side, side); });
}
