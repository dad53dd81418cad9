// The twins of points.rs.
#include "bench.cuh"

struct Point {
    float x, y, z;

    __device__ float distance_squared(Point other) const {
        float dx = x - other.x, dy = y - other.y, dz = z - other.z;
        return dx * dx + dy * dy + dz * dz;
    }
};

constexpr int NEIGHBOURS = 8;

__global__ void nearest(const Point *__restrict__ points, int count, const Point *__restrict__ queries,
                        Several<uint32_t, NEIGHBOURS> *found, int len) {
    if (global_index() >= len) return;
    Point query = queries[global_index()];
    float distances[NEIGHBOURS];
    for (float &distance : distances) distance = INFINITY;
    uint32_t indices[NEIGHBOURS] = {};
    for (int index = 0; index < count; index++) {
        float distance = points[index].distance_squared(query);
        if (distance < distances[NEIGHBOURS - 1]) {
            int slot = NEIGHBOURS - 1;
            while (slot > 0 && distances[slot - 1] > distance) {
                distances[slot] = distances[slot - 1];
                indices[slot] = indices[slot - 1];
                slot -= 1;
            }
            distances[slot] = distance;
            indices[slot] = index;
        }
    }
    for (int slot = 0; slot < NEIGHBOURS; slot++) found[global_index()].parts[slot] = indices[slot];
}

Measurement run_nearest(const Bench &bench) {
    int len = 1 << 22;
    auto points = random_array<Point, float>(1, 512);
    auto queries = random_array<Point, float>(2, len);
    Array<Several<uint32_t, NEIGHBOURS>> found(len);
    return bench.measure(found, [&] { nearest<<<groups(len), GROUP>>>(points.data, points.len, queries.data, found.data, len); });
}

// Aligned as `float4` is, which a CUDA programmer would use.
struct alignas(16) Body {
    float x, y, z, mass;
};

__global__ void gravity(float softening, const Body *__restrict__ bodies, Several<float, 3> *accelerations, int len) {
    if (global_index() >= len) return;
    Body own = bodies[global_index()];
    float sum[3] = {};
    for (int index = 0; index < len; index++) {
        Body other = bodies[index];
        float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
        float r2 = dx * dx + dy * dy + dz * dz + softening;
        float inverse = 1.0f / sqrtf(r2);
        float pull = other.mass * inverse * inverse * inverse;
        sum[0] += dx * pull;
        sum[1] += dy * pull;
        sum[2] += dz * pull;
    }
    accelerations[global_index()] = {sum[0], sum[1], sum[2]};
}

Measurement run_gravity(const Bench &bench) {
    int len = 1 << 17;
    auto bodies = random_array<Body, float>(1, len);
    Array<Several<float, 3>> accelerations(len);
    return bench.measure(accelerations, [&] { gravity<<<groups(len), GROUP>>>(1e-3f, bodies.data, accelerations.data, len); });
}

__global__ void k_means(int dimensions, const float *points, const float *centres, int count, uint32_t *labels, int len) {
    int i = global_index();
    if (i >= len) return;
    const float *point = points + i * dimensions;
    int best = -1;
    float least = 0.0f;
    for (int label = 0; label < count; label++) {
        const float *centre = centres + label * dimensions;
        float distance = 0.0f;
        for (int d = 0; d < dimensions; d++) distance += (point[d] - centre[d]) * (point[d] - centre[d]);
        if (best < 0 || distance < least) {
            best = label;
            least = distance;
        }
    }
    labels[i] = best < 0 ? 0 : best;
}

Measurement run_k_means(const Bench &bench) {
    int len = 1 << 21, dimensions = 10;
    auto points = random_array<float>(1, len * dimensions);
    auto centres = random_array<float>(2, 64 * dimensions);
    Array<uint32_t> labels(len);
    return bench.measure(labels, [&] { k_means<<<groups(len), GROUP>>>(dimensions, points.data, centres.data, 64, labels.data, len); });
}
