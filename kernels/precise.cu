// The precise filters, from a brick in plain memory. grid/stencil.rs gives the order of the arithmetic, which the
// CPU shares, so that both give the same bits.

#include "samples.cuh"

// A block is 32 x 8 threads, and each makes `width` x 1 x `depth` samples. A warp is WARP_WIDTH threads wide: under a
// rotation, a squarer one reads fewer cache lines.
template <int WARP_WIDTH>
__device__ __forceinline__ uint3 first_sample(uint3 size, unsigned width, unsigned depth) {
    const uint3 corner = block_corner(size, 32 * width, 8, depth);
    const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps_across = 32 / WARP_WIDTH;
    const unsigned x = warp % warps_across * WARP_WIDTH + lane % WARP_WIDTH;
    const unsigned y = warp / warps_across * warps_across + lane / WARP_WIDTH;
    return make_uint3(corner.x + x * width, corner.y + y, corner.z);
}

// Spline coefficients are all finite, so the cubic kernels need not look for weights of 0.
template <bool SKIPS_ZEROS, class T>
__device__ __forceinline__ T add_tap(T sum, T weight, T value) {
    return SKIPS_ZEROS && weight == 0 ? sum : fma(weight, value, sum);
}

template <class T, int TAPS>
__device__ __forceinline__ T blend_plane(const T* corner, unsigned row_length, const T* across, const T* down) {
    T plane = -0.0;
#pragma unroll
    for (int j = 0; j < TAPS; j++) {
        const T* texels = corner + (Offset)j * row_length;
        T row = -0.0;
#pragma unroll
        for (int i = 0; i < TAPS; i++) row = add_tap<TAPS != 4>(row, across[i], __ldg(texels + i));
        plane = add_tap<TAPS != 4>(plane, down[j], row);
    }
    return plane;
}

// One entry of a table of weights, which comes in one load.
template <class T, int TAPS>
struct alignas(TAPS * sizeof(T) < 16 ? TAPS * sizeof(T) : 16) Weights {
    T of[TAPS];
};

// Each thread takes a few samples of a row and marches along z with its blended planes in registers, so that enlarging reads
// each source plane once.
template <class T, int TAPS>
__device__ __forceinline__ void march(const T* brick, uint3 held, const int* first, const T* weights, uint3 size, T* out) {
    constexpr int WIDTH = TAPS == 2 ? 16 / sizeof(T) : 2, MARCH_DEPTH = 32 * TAPS;
    // The linear kernel is bound by its stores, so a thread's samples are neighbours and leave in one. The cubic kernel
    // is bound by its loads, so they are a warp apart, and each load of the warp stays within a cache line or two.
    constexpr int GAP = TAPS == 2 ? 1 : 32;
    uint3 at = first_sample<32>(size, WIDTH, MARCH_DEPTH);
    if (GAP > 1) at.x -= threadIdx.x % 32 * (WIDTH - 1);
    if (at.x >= size.x || at.y >= size.y) return;
    const Weights<T, TAPS>* table = (const Weights<T, TAPS>*)weights;
    int columns[WIDTH];
    Weights<T, TAPS> across[WIDTH];
#pragma unroll
    for (int i = 0; i < WIDTH; i++) {
        const unsigned x = min(at.x + i * GAP, size.x - 1);
        columns[i] = first[x];
        across[i] = table[x];
    }
    const Weights<T, TAPS> down = table[size.x + at.y];
    brick += (Offset)first[size.x + at.y] * held.x;
    const Offset slice = (Offset)held.x * held.y;

    T planes[TAPS][WIDTH] = {};
    int lowest = -TAPS;
    out += offset_of(size, at.x, at.y, at.z);
    const unsigned begin = size.x + size.y + at.z, end = begin + min(MARCH_DEPTH, size.z - at.z);
#pragma unroll 1
    for (unsigned entry = begin; entry < end; entry++, out += (Offset)size.x * size.y) {
        const int wanted = __ldg(first + entry);
        // Two weights can wait in registers while the planes are blended. Four would crowd them.
        Weights<T, TAPS> deep;
        if (TAPS == 2) deep = table[entry];
#pragma unroll 1
        for (int missing = min((unsigned)(wanted - lowest), TAPS); missing > 0; missing--) {
            const T* row = brick + (wanted + TAPS - missing) * slice;
#pragma unroll
            for (int i = 0; i < WIDTH; i++) {
#pragma unroll
                for (int tap = 1; tap < TAPS; tap++) planes[tap - 1][i] = planes[tap][i];
                planes[TAPS - 1][i] = blend_plane<T, TAPS>(row + columns[i], held.x, across[i].of, down.of);
            }
        }
        // There are too few threads to hide the wait for a new plane, so each asks for one early.
        if (wanted != lowest && wanted + TAPS + 2 < held.z) {
            const T* ahead = brick + (wanted + TAPS + 2) * slice + (Offset)(threadIdx.x % TAPS) * held.x;
#pragma unroll
            for (int i = 0; i < (GAP > 1 ? WIDTH : 1); i++) asm volatile("prefetch.global.L2 [%0];" ::"l"(ahead + columns[i]));
        }
        lowest = wanted;
        if (TAPS != 2) deep = table[entry];
        union { T values[WIDTH]; float4 all; } sums;
#pragma unroll
        for (int i = 0; i < WIDTH; i++) {
            sums.values[i] = -0.0;
#pragma unroll
            for (int tap = 0; tap < TAPS; tap++) sums.values[i] = add_tap<TAPS != 4>(sums.values[i], deep.of[tap], planes[tap][i]);
        }
        if (GAP == 1 && size.x % WIDTH == 0) {
            __stcs((float4*)out, sums.all);
        } else {
#pragma unroll
            for (int i = 0; i < WIDTH; i++) {
                if (at.x + i * GAP < size.x) __stcs(out + i * GAP, sums.values[i]);
            }
        }
    }
}

// Any number of taps on each axis, summed in f64.
template <class T>
__device__ __forceinline__ void sum_box(const T* brick, uint3 held, const int* first, const double* weights, uint3 taps,
                                        uint3 size, T* out) {
    const uint3 at = first_sample<32>(size, 1, 1);
    if (at.x >= size.x || at.y >= size.y) return;
    const double* across = weights + (Offset)at.x * taps.x;
    const double* down = weights + (Offset)size.x * taps.x + (Offset)at.y * taps.y;
    const double* deep = weights + (Offset)size.x * taps.x + (Offset)size.y * taps.y + (Offset)at.z * taps.z;
    const T* corner = brick + offset_of(held, first[at.x], first[size.x + at.y], first[size.x + size.y + at.z]);
    double sum = -0.0;
    for (unsigned i = 0; i < taps.x; i++) {
        double column = -0.0;
        for (unsigned k = 0; k < taps.z; k++) {
            for (unsigned j = 0; j < taps.y; j++) {
                column = add_tap<true>(column, deep[k] * down[j], (double)corner[offset_of(held, i, j, k)]);
            }
        }
        sum = add_tap<true>(sum, across[i], column);
    }
    out[offset_of(size, at.x, at.y, at.z)] = sum;
}

// `AffinePlaces` in grid/stencil.rs.
struct Places {
    Affine map;
    double limits[3][2];
    double start[3];
    // 1.5 * 2^52, less the start. Adding that, rounded down, leaves a texel of the brick in the low bits. Conversions are slower.
    double rounders[3];

    __device__ __forceinline__ double limited(int axis, double value) const {
        return value < limits[axis][0] ? limits[axis][0] : value > limits[axis][1] ? limits[axis][1] : value;
    }

    __device__ __forceinline__ double position(int axis, unsigned x, unsigned y, unsigned z) const {
        return limited(axis, map.at(axis, x, y, z));
    }
};

template <class T>
__device__ __forceinline__ void fill_weights(double fraction, T (&weights)[2]) {
    weights[0] = 1 - (T)fraction;
    weights[1] = 1 - weights[0];
}

template <class T>
__device__ __forceinline__ void fill_weights(double fraction, T (&weights)[4]) {
    const T s = 1 - (T)fraction, t = 1 - s, sixth = 1.0 / 6.0, half = 0.5, two_thirds = 2.0 / 3.0;
    weights[0] = s * s * s * sixth;
    weights[1] = two_thirds - t * t * (1 - half * t);
    weights[2] = two_thirds - s * s * (1 - half * s);
    weights[3] = t * t * t * sixth;
}

// A sample's first texel in the brick, and its weights.
template <class T, int TAPS>
struct Landing {
    int first[3];
    T weights[3][TAPS];

    // `limited` has a bit for each axis on which the sample may lie beyond the limits.
    __device__ __forceinline__ Landing(const Places& places, unsigned x, unsigned y, double plane, unsigned limited = 7) {
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            const double mapped = places.map.in_plane(axis, x, y, plane);
            const double position = limited >> axis & 1 ? places.limited(axis, mapped) : mapped;
            const double rounder = places.rounders[axis], shifted = __dadd_rd(position, rounder);
            first[axis] = __double2loint(shifted) - (TAPS / 2 - 1);
            fill_weights(position - (shifted - rounder), weights[axis]);
        }
    }

    template <bool SKIPS_ZEROS, class Step>
    __device__ __forceinline__ T blend(const T* corner, Step row_step, Step plane_step) const {
        T sum = -0.0;
#pragma unroll
        for (int k = 0; k < TAPS; k++) {
            T plane = -0.0;
#pragma unroll
            for (int j = 0; j < TAPS; j++) {
                T row = -0.0;
#pragma unroll
                for (int i = 0; i < TAPS; i++) row = add_tap<SKIPS_ZEROS>(row, weights[0][i], corner[k * plane_step + j * row_step + i]);
                plane = add_tap<SKIPS_ZEROS>(plane, weights[1][j], row);
            }
            sum = add_tap<SKIPS_ZEROS>(sum, weights[2][k], plane);
        }
        return sum;
    }
};

// Makes the samples from `at` up to plane `end`. It keeps each sample's upper four texels, since most of the next one's
// lower four are among them.
template <class T, class Index, unsigned LIMITED>
__device__ __forceinline__ void linear_column(const T* brick, uint3 held, const Places& places, uint3 size, T* out, uint3 at,
                                              unsigned end) {
    const Index row = held.x, slice = row * held.y, out_slice = (Index)size.x * size.y;
    Index kept = (Index)-1 - 2 * row;
    T texels[8];
    double plane = places.map.start[2] + at.z;
    out += offset_of(size, at.x, at.y, at.z);
#pragma unroll 1
    for (int step = 0; step < (int)(end - at.z); step++, plane += 1) {
        const Landing<T, 2> landing(places, at.x, at.y, plane, LIMITED);
        const Index lower = landing.first[2] * slice + landing.first[1] * row + landing.first[0], moved = lower - kept;
        kept = lower + slice;
        const T* rows[4] = {brick + lower, brick + (Index)(lower + row), brick + kept, brick + (Index)(kept + row)};
        // Otherwise each load that may be skipped works out its own address.
        asm("" : "+l"(rows[0]), "+l"(rows[1]));
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const bool same = moved == 0, across = moved == (Index)(i % 2 ? -1 : 1), down = moved == (i / 2 ? -row : row);
            texels[i] = same ? texels[4 + i] : down ? texels[4 + (i ^ 2)] : texels[4 + (i ^ 1)];
            if (!(same | across | down)) texels[i] = __ldg(rows[i / 2] + i % 2);
        }
#pragma unroll
        for (int i = 0; i < 4; i++) texels[4 + i] = __ldg(rows[2 + i / 2] + i % 2);
        // A tap of weight 0 can only turn the sum into NaN, or change the sign of a zero.
        T sum = landing.template blend<false>(texels, 2, 4);
        if (!(fabs(sum) > 0)) sum = landing.template blend<true>(texels, 2, 4);
        __stcs(out + step * out_slice, sum);
    }
}

// Under a rotation, the first-level cache's rate of lines is the limit. A warp of 16 x 2 samples reads the fewest, and fewer
// still if its right half moves by `stagger` (at most 8) in y and z, to lie along the same source rows as its left.
// A block of 128 threads makes 16 x 8 x 32 samples.
template <class T, class Index = Offset>
__device__ __forceinline__ void linear_affine(const T* brick, uint3 held, const Places& places, int2 stagger, uint3 size, T* out) {
    const uint3 corner = block_corner(size, 16, 8, 32);
    if (threadIdx.x % 16 < 8) stagger = make_int2(0, 0);
    // The halves still cover the output: rows wrap around, and the first and last blocks along z take up the difference.
    const unsigned rows = (size.y + 7) / 8 * 8, y = (corner.y + threadIdx.x / 16 + rows + stagger.x) % rows;
    const uint3 at = make_uint3(corner.x + threadIdx.x % 16, y, corner.z == 0 ? 0 : corner.z + stagger.y);
    const unsigned end = corner.z + 32 >= size.z ? size.z : min(corner.z + 32 + stagger.y, size.z);
    unsigned limited = 0;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const double first = places.map.at(axis, at.x, at.y, at.z), last = places.map.at(axis, at.x, at.y, end - 1);
        limited |= __any_sync(~0u, places.limited(axis, first) != first || places.limited(axis, last) != last) << axis;
    }
    if (at.x >= size.x || at.y >= size.y) return;
    // Limiting all three axes takes a sixth of a sample's instructions.
    switch (sizeof(Index) == 4 ? limited : 7) {
        case 0: return linear_column<T, Index, 0>(brick, held, places, size, out, at, end);
        case 1: return linear_column<T, Index, 1>(brick, held, places, size, out, at, end);
        case 2: return linear_column<T, Index, 2>(brick, held, places, size, out, at, end);
        case 4: return linear_column<T, Index, 4>(brick, held, places, size, out, at, end);
        default: return linear_column<T, Index, 7>(brick, held, places, size, out, at, end);
    }
}

// A block makes 16 x 8 x 8 samples. If the box of texels around them fits shared memory, it takes the taps from there,
// in half the time. The steps between rows and planes are those that made the fewest bank conflicts.
template <class T>
__device__ __forceinline__ void cubic_affine(const T* brick, uint3 held, const Places& places, uint3 size, T* out) {
    constexpr int CAPACITY = 44 * 1024 / sizeof(T), ROW_STEP = 28;
    __shared__ T box[CAPACITY];
    const uint3 corner = block_corner(size, 16, 8, 8);
    const uint3 last = make_uint3(min(corner.x + 15, size.x - 1), min(corner.y + 7, size.y - 1), min(corner.z + 7, size.z - 1));
    int lowest[3], count[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const double* row = places.map.rows[axis];
        const bool i = row[0] < 0, j = row[1] < 0, k = row[2] < 0;
        const double low = floor(places.position(axis, i ? last.x : corner.x, j ? last.y : corner.y, k ? last.z : corner.z));
        const double high = floor(places.position(axis, i ? corner.x : last.x, j ? corner.y : last.y, k ? corner.z : last.z));
        lowest[axis] = (int)(low - places.start[axis]) - 1;
        count[axis] = (int)fmin(high - low, 1000.0) + 4;
    }
    const int plane_step = ROW_STEP * count[1] + ((3 - ROW_STEP * count[1]) & 31);
    const bool fits = count[0] <= ROW_STEP && count[2] < 1000 && plane_step * count[2] <= CAPACITY;
    const Offset slice = (Offset)held.x * held.y;
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    for (int j = warp; fits && lane < count[0] && j < count[1]; j += 8) {
        const T* column = brick + offset_of(held, lowest[0] + lane, lowest[1] + j, lowest[2]);
#pragma unroll 8
        for (int k = 0; k < count[2]; k++) box[k * plane_step + j * ROW_STEP + lane] = __ldg(column + k * slice);
    }
    __syncthreads();
    const unsigned x = corner.x + lane % 16, y = corner.y + warp;
    for (unsigned z = corner.z + lane / 16; x <= last.x && y <= last.y && z <= last.z; z += 2) {
        const Landing<T, 4> at(places, x, y, places.map.start[2] + z);
        const int i = at.first[0], j = at.first[1], k = at.first[2];
        const T sum = fits ? at.template blend<false>(box + (k - lowest[2]) * plane_step + (j - lowest[1]) * ROW_STEP + (i - lowest[0]), ROW_STEP, plane_step)
                           : at.template blend<false>(brick + offset_of(held, i, j, k), (Offset)held.x, slice);
        __stcs(out + offset_of(size, x, y, z), sum);
    }
}

__device__ __forceinline__ void copy_texel(const char* brick, Offset from, unsigned bytes, char* out, Offset to) {
    if (bytes % 4 == 0) {
        for (unsigned i = 0; i < bytes; i += 4) *(int*)(out + to * bytes + i) = *(const int*)(brick + from * bytes + i);
    } else {
        for (unsigned i = 0; i < bytes; i++) out[to * bytes + i] = brick[from * bytes + i];
    }
}

extern "C" __global__ void nearest_separable(const char* brick, uint3 held, const int* first, unsigned bytes, uint3 size,
                                             char* out) {
    const uint3 at = first_sample<32>(size, 1, 1);
    if (at.x >= size.x || at.y >= size.y) return;
    const Offset from = offset_of(held, first[at.x], first[size.x + at.y], first[size.x + size.y + at.z]);
    copy_texel(brick, from, bytes, out, offset_of(size, at.x, at.y, at.z));
}

extern "C" __global__ void nearest_affine(const char* brick, uint3 held, Places places, unsigned bytes, uint3 size,
                                          char* out) {
    const uint3 at = first_sample<8>(size, 1, 1);
    if (at.x >= size.x || at.y >= size.y) return;
    unsigned from[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) from[axis] = floor(places.position(axis, at.x, at.y, at.z) + 0.5) - places.start[axis];
    copy_texel(brick, offset_of(held, from[0], from[1], from[2]), bytes, out, offset_of(size, at.x, at.y, at.z));
}

#define BLEND_KERNELS(T, NAME)                                                                                              \
    extern "C" __global__ void linear_separable_##NAME(const T* brick, uint3 held, const int* first, const T* weights,      \
                                                       uint3 size, T* out) {                                                \
        march<T, 2>(brick, held, first, weights, size, out);                                                                \
    }                                                                                                                       \
    extern "C" __global__ void cubic_separable_##NAME(const T* brick, uint3 held, const int* first, const T* weights,       \
                                                      uint3 size, T* out) {                                                 \
        march<T, 4>(brick, held, first, weights, size, out);                                                                \
    }                                                                                                                       \
    extern "C" __global__ void linear_affine_##NAME(const T* brick, uint3 held, Places places, int2 stagger, uint3 size,    \
                                                    T* out) {                                                               \
        linear_affine(brick, held, places, stagger, size, out);                                                             \
    }                                                                                                                       \
    extern "C" __global__ void cubic_affine_##NAME(const T* brick, uint3 held, Places places, uint3 size, T* out) {         \
        cubic_affine(brick, held, places, size, out);                                                                       \
    }

BLEND_KERNELS(float, f32)
BLEND_KERNELS(double, f64)

// For a brick of fewer than 2^31 texels, and slices of fewer than 2^26 samples. 12 blocks leave each thread 40 registers:
// with more, too few threads hide the loads, and with fewer it spills.
extern "C" __global__ void __launch_bounds__(128, 12)
    linear_affine_f32_short(const float* brick, uint3 held, Places places, int2 stagger, uint3 size, float* out) {
    linear_affine<float, unsigned>(brick, held, places, stagger, size, out);
}

#define AREA_KERNEL(T, NAME)                                                                                          \
    extern "C" __global__ void area_separable_##NAME(const T* brick, uint3 held, const int* first,                    \
                                                     const double* weights, uint3 taps, uint3 size, T* out) {         \
        sum_box(brick, held, first, weights, taps, size, out);                                                        \
    }

AREA_KERNEL(float, f32)
AREA_KERNEL(double, f64)
