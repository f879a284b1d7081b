// Fetches through a texture object. Results leave as bits: a float4 fetch only reinterprets integer texels, so one
// kernel for each channel count serves every type.

#include "samples.cuh"

template <int CHANNELS>
__device__ __forceinline__ void store(float* out, Offset sample, float4 value) {
    // Streaming stores leave the second-level cache to the texels.
    if (CHANNELS == 1) __stcs(out + sample, value.x);
    if (CHANNELS == 2) __stcs((float2*)out + sample, make_float2(value.x, value.y));
    if (CHANNELS == 4) __stcs((float4*)out + sample, value);
}

// Fetches COUNT samples before storing any, which keeps the texture unit's queue full.
template <int CHANNELS, int COUNT, class CoordinateAt>
__device__ __forceinline__ void fetch(cudaTextureObject_t texture, const uint3 (&samples)[COUNT], uint3 size, float* out,
                                      CoordinateAt coordinate_at) {
    float4 values[COUNT];
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        const uint3 s = samples[i];
        const float3 p = coordinate_at(min(s.x, size.x - 1), min(s.y, size.y - 1), min(s.z, size.z - 1));
        values[i] = tex3D<float4>(texture, p.x, p.y, p.z);
    }
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        const uint3 s = samples[i];
        if (s.x < size.x && s.y < size.y && s.z < size.z) store<CHANNELS>(out, offset_of(size, s.x, s.y, s.z), values[i]);
    }
}

struct FromTables {
    const float *xs, *ys, *zs;
    __device__ float3 operator()(unsigned x, unsigned y, unsigned z) const {
        return make_float3(__ldg(xs + x), __ldg(ys + y), __ldg(zs + z));
    }
};

struct FromMap {
    const Affine& map;
    __device__ float3 operator()(unsigned x, unsigned y, unsigned z) const {
        return make_float3((float)map.at(0, x, y, z), (float)map.at(1, x, y, z), (float)map.at(2, x, y, z));
    }
};

// Both block shapes were the fastest of the many that were timed on Hopper. Here a block makes 64 x 8 x 1 samples.
template <int CHANNELS>
__device__ __forceinline__ void fetch_separable(cudaTextureObject_t texture, const float* tables, uint3 size, float* out) {
    const uint3 corner = block_corner(size, 64, 8, 1);
    const unsigned x = corner.x + threadIdx.x % 32, y = corner.y + threadIdx.x / 32;
    const uint3 samples[] = {{x, y, corner.z}, {x + 32, y, corner.z}};
    fetch<CHANNELS>(texture, samples, size, out, FromTables{tables, tables + size.x, tables + size.x + size.y});
}

// A block makes 16 x 8 x 8 samples. The unit works on four threads at a time, so each four take a 2 x 2 square.
template <int CHANNELS>
__device__ __forceinline__ void fetch_affine(cudaTextureObject_t texture, const Affine& map, uint3 size, float* out) {
    const uint3 corner = block_corner(size, 16, 8, 8);
    const unsigned t = threadIdx.x, z = corner.z + (t >> 6);
    const unsigned x = corner.x + ((t & 1) | (t >> 1 & 14));
    const unsigned y = corner.y + ((t >> 1 & 1) | (t >> 4 & 2));
    const uint3 samples[] = {{x, y, z}, {x, y + 4, z}, {x, y, z + 4}, {x, y + 4, z + 4}};
    fetch<CHANNELS>(texture, samples, size, out, FromMap{map});
}

#define TEXTURE_KERNELS(CHANNELS)                                                                                     \
    extern "C" __global__ void fetch_points_##CHANNELS(cudaTextureObject_t texture, const float* points,              \
                                                       Offset count, float* out) {                                    \
        const Offset i = (Offset)blockIdx.x * blockDim.x + threadIdx.x;                                               \
        const float* p = points + 3 * i;                                                                              \
        if (i < count) store<CHANNELS>(out, i, tex3D<float4>(texture, p[0], p[1], p[2]));                             \
    }                                                                                                                 \
    extern "C" __global__ void fetch_separable_##CHANNELS(cudaTextureObject_t texture, const float* tables,           \
                                                          uint3 size, float* out) {                                   \
        fetch_separable<CHANNELS>(texture, tables, size, out);                                                        \
    }                                                                                                                 \
    extern "C" __global__ void fetch_affine_##CHANNELS(cudaTextureObject_t texture, Affine map, uint3 size, float* out) { \
        fetch_affine<CHANNELS>(texture, map, size, out);                                                              \
    }

TEXTURE_KERNELS(1)
TEXTURE_KERNELS(2)
TEXTURE_KERNELS(4)
