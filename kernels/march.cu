// Marches one ray for each pixel through a texture object. cpu/march.rs does the same arithmetic in the same order.

#include "samples.cuh"

// Both are explained in grid/rays.rs.
struct Rays {
    float origin[3], across[3], down[3], step[3], size[3], to_coordinate[3], density[3], lamp[3];
    float gain, bias, absorption;
    unsigned width, first_row, rows, first_channel, channels, result_type, is_shaded, entries;
};

struct Hit {
    float values[3], colour[3], light, opacity, steps;
};

#define EACH(i) _Pragma("unroll") for (int i = 0; i < 3; i++)

__device__ constexpr float AMBIENT = 0.3f, UNSHADED = 0.75f, FLAT = 0.004f, FAINT = 1.0f / 256, OPAQUE = 1.0f / 128;

struct Sample {
    float values[3];
    // The highest place in the range of any channel, or NaN if all are missing.
    float level;
};

__device__ __forceinline__ Sample fetch(cudaTextureObject_t texture, const Rays& rays, const float (&at)[3]) {
    const float* scale = rays.to_coordinate;
    const float4 texel = tex3D<float4>(texture, at[0] * scale[0], at[1] * scale[1], at[2] * scale[2]);
    Sample sample = {{0, 0, 0}, __int_as_float(0x7fc00000)};
    EACH(i) if (i < rays.channels) {
        const unsigned channel = rays.first_channel + i;
        const float raw = channel == 0 ? texel.x : channel == 1 ? texel.y : channel == 2 ? texel.z : texel.w;
        const unsigned type = rays.result_type;
        sample.values[i] = type == 0 ? raw : type == 1 ? (float)__float_as_uint(raw) : (float)__float_as_int(raw);
        sample.level = fmaxf(sample.level, sample.values[i] * rays.gain + rays.bias);
    }
    return sample;
}

__device__ __forceinline__ float within_range(float level) { return level > 0 ? fminf(level, 1) : 0; }

__device__ __forceinline__ float shade(cudaTextureObject_t texture, const Rays& rays, const float (&at)[3]) {
    float gradient[3];
    EACH(axis) {
        float before[3] = {at[0], at[1], at[2]}, after[3] = {at[0], at[1], at[2]};
        before[axis] -= 1, after[axis] += 1;
        const float rise = within_range(fetch(texture, rays, after).level) - within_range(fetch(texture, rays, before).level);
        gradient[axis] = rise * rays.density[axis];
    }
    const float facing = gradient[0] * rays.lamp[0] + gradient[1] * rays.lamp[1] + gradient[2] * rays.lamp[2];
    const float steepness = sqrtf(gradient[0] * gradient[0] + gradient[1] * gradient[1] + gradient[2] * gradient[2]);
    return ((1 - AMBIENT) * fabsf(facing) + (UNSHADED - AMBIENT) * FLAT) / (steepness + FLAT) + AMBIENT;
}

// A block makes 16 x 16 pixels. `transfer` is a 1D texture of colours and densities, if `rays.entries` is not 0.
extern "C" __global__ void march(cudaTextureObject_t texture, cudaTextureObject_t transfer, Rays rays, Hit* out) {
    const uint3 corner = block_corner(make_uint3(rays.width, rays.rows, 1), 16, 16, 1);
    const unsigned column = corner.x + threadIdx.x % 16, row = corner.y + threadIdx.x / 16;
    if (column >= rays.width || row >= rays.rows) return;

    float origin[3], entry = -1e9f, exit = 1e9f;
    EACH(axis) {
        origin[axis] = rays.origin[axis] + (float)column * rays.across[axis] + (float)(rays.first_row + row) * rays.down[axis];
        if (rays.step[axis] != 0) {
            const float a = (0 - origin[axis]) / rays.step[axis], b = (rays.size[axis] - origin[axis]) / rays.step[axis];
            entry = fmaxf(entry, fminf(a, b)), exit = fminf(exit, fmaxf(a, b));
        } else if (!(origin[axis] >= 0 && origin[axis] < rays.size[axis])) {
            exit = -1e9f;
        }
    }
    const unsigned count = exit > entry ? (unsigned)fminf(exit - entry + 0.5f, 1 << 20) : 0;

    Hit hit = {};
    float clear = 1, strongest = 0, faint = 0;
    if (!rays.is_shaded && count > 0) {
        hit.light = hit.opacity = 1, hit.steps = entry + 0.5f;
        strongest = __int_as_float(0x7fc00000);
        EACH(i) if (i < rays.channels) hit.values[i] = strongest;
    }
    for (unsigned k = 0; k < count && clear >= OPAQUE; k++) {
        const float steps = entry + ((float)k + 0.5f);
        float at[3];
        EACH(axis) at[axis] = origin[axis] + steps * rays.step[axis];
        const Sample sample = fetch(texture, rays, at);
        if (!rays.is_shaded) {
            EACH(i) {
                const float value = sample.values[i], held = hit.values[i];
                if (value == value && !(rays.gain < 0 ? value >= held : value <= held)) hit.values[i] = value;
            }
            if (sample.level == sample.level && !(sample.level <= strongest)) strongest = sample.level, hit.steps = steps;
            continue;
        }
        if (sample.level != sample.level) continue;
        const float level = within_range(sample.level);
        float4 matter = make_float4(0, 0, 0, level * level * level);
        if (rays.entries) matter = tex1D<float4>(transfer, level * (float)(rays.entries - 1) + 0.5f);
        const float weight = fminf(matter.w * rays.absorption, 1) * clear;
        if (!(weight > 0)) continue;
        hit.colour[0] += weight * matter.x, hit.colour[1] += weight * matter.y, hit.colour[2] += weight * matter.z;
        EACH(i) if (sample.values[i] == sample.values[i]) hit.values[i] += weight * sample.values[i];
        if (weight > FAINT) hit.light += weight * shade(texture, rays, at);
        else faint += weight;
        if (weight > strongest) strongest = weight, hit.steps = steps;
        hit.opacity += weight, clear -= weight;
    }
    if (rays.is_shaded && hit.opacity > 0) {
        EACH(i) hit.values[i] /= hit.opacity, hit.colour[i] /= hit.opacity;
        hit.light = (hit.light + faint * UNSHADED) / hit.opacity;
    }
    out[(Offset)row * rays.width + column] = hit;
}
