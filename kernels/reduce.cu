// Sums up what an array holds, through a texture object with the point filter, texel coordinates and element reads.

#include "samples.cuh"

// `Tally` in src/cuda/reduce.rs.
struct Tally {
    Offset count, finite, value_hash, place_hash;
    double sum, least, greatest;

    __device__ void merge(const Tally& other) {
        count += other.count;
        finite += other.finite;
        value_hash += other.value_hash;
        place_hash += other.place_hash;
        sum += other.sum;
        least = fmin(least, other.least);
        greatest = fmax(greatest, other.greatest);
    }
};

__device__ __forceinline__ Offset scramble(Offset word) {
    word = (word ^ word >> 32) * 0x9E3779B97F4A7C15;
    word = (word ^ word >> 29) * 0x9E3779B97F4A7C15;
    return word ^ word >> 32;
}

enum Fetched : unsigned { FLOAT, UNSIGNED, SIGNED };

// Each block of 256 threads writes one tally of the first `channels` channels. There are no atomics, so the sum is the
// same on every run.
extern "C" __global__ void reduce(cudaTextureObject_t texture, uint3 size, unsigned channels, Fetched type, Tally* out) {
    const double infinity = __longlong_as_double(0x7FF0000000000000);
    const Offset texels = (Offset)size.x * size.y * size.z;
    Tally tally = {0, 0, 0, 0, 0.0, infinity, -infinity};
    for (Offset i = (Offset)blockIdx.x * 256 + threadIdx.x; i < texels; i += (Offset)gridDim.x * 256) {
        const unsigned row = i / size.x, x = i - (Offset)row * size.x;
        const uint4 texel = tex3D<uint4>(texture, x + 0.5f, row % size.y + 0.5f, row / size.y + 0.5f);
        const unsigned all[] = {texel.x, texel.y, texel.z, texel.w};
#pragma unroll
        for (unsigned channel = 0; channel < 4; channel++) {
            if (channel >= channels) break;
            const unsigned bits = all[channel];
            const double value = type == FLOAT ? (double)__uint_as_float(bits) : type == SIGNED ? (double)(int)bits : (double)bits;
            const Offset hash = scramble(bits + 1ull);
            tally.count++;
            tally.value_hash += hash;
            tally.place_hash += scramble(hash + i * channels + channel);
            if (fabs(value) < infinity) tally.merge({0, 1, 0, 0, value, value, value});
        }
    }
    __shared__ Tally tallies[256];
    tallies[threadIdx.x] = tally;
    for (unsigned half = 128; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) tallies[threadIdx.x].merge(tallies[threadIdx.x + half]);
    }
    if (threadIdx.x == 0) out[blockIdx.x] = tallies[0];
}
