// Turns values into cubic B-spline coefficients in place, with the arithmetic of cpu/precise/prefilter.rs.
//
// A block holds a few lines in shared memory for both sweeps, so that each value is read and written once. Of longer lines it
// holds a segment at a time.

#include "samples.cuh"

constexpr double POLE = -0.2679491924311227;
constexpr unsigned THREADS = 256;
constexpr unsigned LINES = 16;
constexpr unsigned SEGMENT_BYTES = 2304;

// One direction of the recursion along a line.
template <class T, bool BACK>
struct Sweep {
    T previous = 0;

    __device__ __forceinline__ void run(T* segment, int count, bool starts_line) {
        constexpr int BATCH = 16, STEP = BACK ? -1 : 1;
        constexpr double FACTOR = BACK ? -POLE : 6.0;
        T* cursor = BACK ? segment + count - 1 : segment;
        if (starts_line) {
            previous = *cursor *= (T)(FACTOR / (1.0 - POLE));
            cursor += STEP, count--;
        }
        // Loading a batch first keeps the memory's latency out of the chain.
        for (; count >= BATCH; count -= BATCH, cursor += BATCH * STEP) {
            T batch[BATCH];
#pragma unroll
            for (int i = 0; i < BATCH; i++) batch[i] = cursor[i * STEP] * (T)FACTOR;
#pragma unroll
            for (int i = 0; i < BATCH; i++) cursor[i * STEP] = previous = fma((T)POLE, previous, batch[i]);
        }
        for (; count > 0; count--, cursor += STEP) *cursor = previous = fma((T)POLE, previous, *cursor * (T)FACTOR);
    }
};

// The threads that share a line copy every `TEAM`-th value of it.
constexpr unsigned TEAM = THREADS / LINES;

template <class T>
__device__ __forceinline__ void copy_share(const T* from, Offset from_step, T* to, Offset to_step, unsigned count) {
    constexpr unsigned BATCH = 18;
    for (unsigned done = 0; done < count; done += BATCH, from += BATCH * from_step, to += BATCH * to_step) {
        T batch[BATCH];
#pragma unroll
        for (unsigned i = 0; i < BATCH; i++) {
            if (done + i < count) batch[i] = from[i * from_step];
        }
#pragma unroll
        for (unsigned i = 0; i < BATCH; i++) {
            if (done + i < count) to[i * to_step] = batch[i];
        }
    }
}

// A line's values are `stride` apart, and so are that many lines side by side.
template <class T>
__device__ __forceinline__ void filter_lines(T* values, Offset lines, Offset stride, unsigned length) {
    constexpr unsigned SEGMENT = SEGMENT_BYTES / sizeof(T);
    // The padding puts each line in banks of its own.
    __shared__ T tile[LINES][SEGMENT + 2];
    // Neighbouring threads copy neighbouring addresses.
    const unsigned own = stride == 1 ? threadIdx.x / TEAM : threadIdx.x % LINES;
    const unsigned place = stride == 1 ? threadIdx.x % TEAM : threadIdx.x / LINES;
    const Offset line = (Offset)blockIdx.x * LINES + own;
    values += line / stride * stride * length + line % stride + place * stride;

    Sweep<T, false> forward;
    Sweep<T, true> back;
    const unsigned last = (length - 1) / SEGMENT;
    for (unsigned step = 0; step <= 2 * last; step++) {
        const unsigned first = min(step, 2 * last - step) * SEGMENT, count = min(SEGMENT, length - first);
        const unsigned share = line < lines ? (count + TEAM - 1 - place) / TEAM : 0;
        copy_share(values + first * stride, TEAM * stride, tile[own] + place, TEAM, share);
        __syncthreads();
        if (threadIdx.x < min((Offset)LINES, lines - (Offset)blockIdx.x * LINES)) {
            if (step <= last) forward.run(tile[threadIdx.x], count, step == 0);
            if (step >= last) back.run(tile[threadIdx.x], count, step == last);
        }
        __syncthreads();
        copy_share(tile[own] + place, TEAM, values + first * stride, TEAM * stride, share);
    }
}

extern "C" __global__ void prefilter_f32(Offset lines, Offset stride, unsigned length, float* values) {
    filter_lines(values, lines, stride, length);
}

extern "C" __global__ void prefilter_f64(Offset lines, Offset stride, unsigned length, double* values) {
    filter_lines(values, lines, stride, length);
}
