// The twin of path_tracer.rs.
#include "maths.cuh"

struct Vector {
    float x, y, z;

    __device__ Vector operator+(Vector other) const { return {x + other.x, y + other.y, z + other.z}; }
    __device__ Vector operator-(Vector other) const { return {x - other.x, y - other.y, z - other.z}; }
    __device__ Vector operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
    __device__ float dot(Vector other) const { return x * other.x + y * other.y + z * other.z; }
    __device__ Vector normalized() const { return *this * (1.0f / sqrtf(dot(*this))); }
    __device__ Vector tinted(Vector other) const { return {x * other.x, y * other.y, z * other.z}; }
};

enum Material { MATTE, MIRROR };

struct Sphere {
    Vector centre;
    float radius;
    Vector colour;
    Material material;

    __device__ bool hit(Vector origin, Vector direction, float &distance) const {
        Vector to_centre = centre - origin;
        float along = to_centre.dot(direction);
        float discriminant = along * along - to_centre.dot(to_centre) + radius * radius;
        if (discriminant < 0.0f) return false;
        distance = along - sqrtf(discriminant);
        return distance > 1e-3f;
    }
};

__device__ Vector random_direction(Rng &rng) {
    float z = 2.0f * rng.uniform() - 1.0f;
    float angle = TAU * rng.uniform();
    float radius = sqrtf(1.0f - z * z);
    return {radius * cosf(angle), radius * sinf(angle), z};
}

__global__ void trace(uint32_t samples, uint32_t bounces, const Sphere *spheres, int count, Several<float, 3> *image,
                      int height, int width) {
    int row = global_row(), column = global_index();
    if (row >= height || column >= width) return;
    Vector sum = {0.0f, 0.0f, 0.0f};
    for (uint32_t sample = 0; sample < samples; sample++) {
        Rng rng((row * width + column) * samples + sample);
        float u = (column + rng.uniform()) / width - 0.5f;
        float v = 0.3f - (row + rng.uniform()) / height;
        Vector origin = {0.0f, 2.0f, -6.0f};
        Vector direction = Vector{u, v, 1.0f}.normalized();
        Vector tint = {1.0f, 1.0f, 1.0f};
        for (uint32_t bounce = 0; bounce < bounces; bounce++) {
            int closest = -1;
            float least = 0.0f;
            for (int index = 0; index < count; index++) {
                float distance;
                if (spheres[index].hit(origin, direction, distance) && (closest < 0 || distance < least)) {
                    closest = index;
                    least = distance;
                }
            }
            if (closest < 0) {
                sum = sum + tint.tinted({0.7f, 0.8f, 1.0f}) * (0.6f + 0.4f * direction.y);
                break;
            }
            Sphere sphere = spheres[closest];
            origin = origin + direction * least;
            Vector normal = (origin - sphere.centre).normalized();
            direction = sphere.material == MATTE ? (normal + random_direction(rng) * 0.999f).normalized()
                                                 : direction - normal * (2.0f * direction.dot(normal));
            tint = tint.tinted(sphere.colour);
        }
    }
    Vector mean = sum * (1.0f / samples);
    image[row * width + column] = {mean.x, mean.y, mean.z};
}

Measurement run_path_tracer(const Bench &bench) {
    std::vector<Sphere> scene = {{{0.0f, -32.0f, 0.0f}, 32.0f, {0.5f, 0.5f, 0.5f}, MATTE}};
    for (int index = 0; index < 16; index++) {
        float across = index % 4, back = index / 4;
        Vector centre = {1.5f * across - 2.25f, 0.5f, 1.5f * back - 1.0f};
        Vector colour = {0.25f + 0.125f * across, 0.75f, 0.25f + 0.125f * back};
        scene.push_back({centre, 0.625f, colour, index % 3 == 0 ? MIRROR : MATTE});
    }
    int side = 1024;
    Array<Sphere> spheres(scene.size());
    check(cudaMemcpy(spheres.data, scene.data(), sizeof(Sphere) * scene.size(), cudaMemcpyHostToDevice));
    Array<Several<float, 3>> image(side * side);
    return bench.measure(image, [&] {
        trace<<<tiles(side, side), TILE_GROUP>>>(32, 6, spheres.data, spheres.len, image.data, side, side);
    });
}
