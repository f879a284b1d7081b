// Turns values into cubic B-spline coefficients in place, with the arithmetic of src/cpu/precise/prefilter.rs.

#include "samples.cuh"

constexpr double POLE = -0.2679491924311227;

// One direction of the recursion along a line.
template <class T>
struct Sweep {
    T previous, first_factor, factor;

    __device__ explicit Sweep(bool back)
        : previous(0), first_factor((back ? -POLE : 6.0) / (1.0 - POLE)), factor(back ? -POLE : 6.0) {}

    __device__ __forceinline__ T next(T value, bool is_first) {
        return previous = is_first ? value * first_factor : fma((T)POLE, previous, value * factor);
    }
};

// Along y or z, where neighbouring threads take neighbouring lines. Loading a batch first hides the memory's latency.
template <class T>
__device__ __forceinline__ void filter_across_rows(T* values, Offset lines, Offset stride, unsigned length) {
    constexpr int BATCH = 32;
    const Offset line = (Offset)blockIdx.x * blockDim.x + threadIdx.x;
    if (line >= lines) return;
    values += line / stride * stride * length + line % stride;
    for (int back = 0; back < 2; back++) {
        Sweep<T> sweep(back);
        T* cursor = values + (back ? (length - 1) * stride : 0);
        const long long step = back ? -(long long)stride : stride;
        for (unsigned done = 0; done < length; done += BATCH, cursor += BATCH * step) {
            T batch[BATCH];
#pragma unroll
            for (int i = 0; i < BATCH; i++) batch[i] = done + i < length ? cursor[i * step] : 0;
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                if (done + i < length) cursor[i * step] = sweep.next(batch[i], done + i == 0);
            }
        }
    }
}

// Along x. A block is one warp, which turns 32 x 32 values through shared memory so that its loads stay in rows.
template <class T>
__device__ __forceinline__ void filter_along_rows(T* values, Offset lines, unsigned length) {
    __shared__ T tile[32][33];
    const unsigned lane = threadIdx.x, rows = min(lines - (Offset)blockIdx.x * 32, 32ull);
    values += (Offset)blockIdx.x * 32 * length;
    for (int back = 0; back < 2; back++) {
        Sweep<T> sweep(back);
        for (unsigned done = 0; done < length; done += 32) {
            const bool inside = done + lane < length;
            T* column = values + (back ? length - 1 - (done + lane) : done + lane);
#pragma unroll
            for (unsigned row = 0; row < 32; row++) tile[row][lane] = inside && row < rows ? column[(Offset)row * length] : 0;
            __syncthreads();
#pragma unroll
            for (unsigned i = 0; i < 32; i++) tile[lane][i] = sweep.next(tile[lane][i], done + i == 0);
            __syncthreads();
#pragma unroll
            for (unsigned row = 0; row < 32; row++) {
                if (inside && row < rows) column[(Offset)row * length] = tile[row][lane];
            }
            __syncthreads();
        }
    }
}

#define PREFILTER_KERNELS(T, NAME)                                                                                    \
    extern "C" __global__ void prefilter_across_##NAME(Offset lines, Offset stride, unsigned length, T* values) {     \
        filter_across_rows(values, lines, stride, length);                                                            \
    }                                                                                                                 \
    extern "C" __global__ void prefilter_along_##NAME(Offset lines, unsigned length, T* values) {                     \
        filter_along_rows(values, lines, length);                                                                     \
    }

PREFILTER_KERNELS(float, f32)
PREFILTER_KERNELS(double, f64)
