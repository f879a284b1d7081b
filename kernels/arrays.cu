// Between another library's arrays on the card and our bricks. They follow resample/gather.rs, missing.rs and encode.rs,
// so that an array gives the same bits on the card as on the host.

#include "samples.cuh"

// In the order of `DataType::ALL`.
enum Type : unsigned { U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64 };

// One channel, with the bytes from one value to the next along each axis.
struct Strided {
    char* first;
    long long x, y, z;
    Offset type;

    __device__ __forceinline__ char* at(long long i, long long j, long long k) const { return first + i * x + j * y + k * z; }
};

// `Changes` in texture/upload.rs, and whether any value was missing.
struct Tally {
    Offset changed, largest_bits, is_any_missing;
};

__device__ __forceinline__ double not_a_number() { return __longlong_as_double(0x7ff8000000000000); }

__device__ __forceinline__ unsigned width_of(unsigned type) {
    return type >= F16 ? 2 << (type - F16) : 1 << type / 2;
}

__device__ __forceinline__ Offset load_bits(const char* from, unsigned width) {
    if (width == 4) return *(const unsigned*)from;
    return width == 1 ? *(const unsigned char*)from : width == 2 ? *(const unsigned short*)from : *(const Offset*)from;
}

__device__ __forceinline__ void store_bits(char* to, unsigned width, Offset bits) {
    if (width == 4) *(unsigned*)to = bits;
    else if (width == 1) *(unsigned char*)to = bits;
    else if (width == 2) *(unsigned short*)to = bits;
    else *(Offset*)to = bits;
}

__device__ __forceinline__ double widen(Offset bits, unsigned type) {
    if (type == F32) return __uint_as_float(bits);
    if (type == F64) return __longlong_as_double(bits);
    if (type == F16) {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((unsigned short)bits));
        return value;
    }
    const unsigned unused = 64 - 8 * width_of(type);
    return type % 2 ? (double)((long long)(bits << unused) >> unused) : (double)(bits << unused >> unused);
}

// Ties go to even, and integers saturate.
__device__ __forceinline__ Offset nearest_bits(double value, unsigned type) {
    if (type == F32) return __float_as_uint(value);
    if (type == F64) return __double_as_longlong(value);
    if (type == F16) {
        unsigned short bits;
        asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(value));
        return bits;
    }
    if (value != value) return 0;
    const Offset most = ~0ull >> (64 - 8 * width_of(type) + type % 2);
    if (type % 2 == 0) return min(__double2ull_rn(value), most);
    return max(min(__double2ll_rn(value), (long long)most), -(long long)most - 1);
}

struct Counter {
    Offset changed = 0;
    double largest = 0;
    bool is_any_missing = false;

    __device__ __forceinline__ Offset convert(double value, unsigned type, double tolerance) {
        const Offset bits = nearest_bits(value, type);
        const double change = fabs(value - widen(bits, type));
        if (change > tolerance) changed++, largest = fmax(largest, change);
        return bits;
    }

    __device__ __forceinline__ void add_to(Tally* tally) const {
        if (is_any_missing) tally->is_any_missing = 1;
        if (changed == 0) return;
        atomicAdd(&tally->changed, changed);
        // Floats of one sign are ordered as their bits are.
        atomicMax(&tally->largest_bits, (Offset)__double_as_longlong(largest));
    }
};

// A block makes 64 x 4 x DEPTH values.
constexpr unsigned DEPTH = 8;

__device__ __forceinline__ uint3 first_value(uint3 size) {
    const uint3 corner = block_corner(size, 64, 4, DEPTH);
    return make_uint3(corner.x + threadIdx.x % 64, corner.y + threadIdx.x / 64, corner.z);
}

// Loading all of a thread's values before it stores any keeps the memory busy.
template <class Word>
__device__ __forceinline__ void load_column(const Strided& from, int i, int j, const int* ks, unsigned count, Offset* bits) {
#pragma unroll
    for (unsigned d = 0; d < DEPTH; d++) {
        const int k = d < count ? ks[d] : -1;
        bits[d] = (i | j | k) < 0 ? 0 : __ldg((const Word*)from.at(i, j, k));
    }
}

// `indices` has the array's index for each x, each y and each z of the brick, or -1 for the border.
extern "C" __global__ void gather(Strided from, const int* indices, uint3 size, unsigned type, Offset border,
                                  double tolerance, Tally* tally, char* out) {
    const uint3 at = first_value(size);
    if (at.x >= size.x || at.y >= size.y) return;
    const int i = indices[at.x], j = indices[size.x + at.y], *ks = indices + size.x + size.y + at.z;
    const unsigned count = min(DEPTH, size.z - at.z), from_width = width_of(from.type), width = width_of(type);
    Offset column[DEPTH];
    if (from_width == 4) load_column<unsigned>(from, i, j, ks, count, column);
    else if (from_width == 1) load_column<unsigned char>(from, i, j, ks, count, column);
    else if (from_width == 2) load_column<unsigned short>(from, i, j, ks, count, column);
    else load_column<Offset>(from, i, j, ks, count, column);
    Counter counter;
#pragma unroll
    for (unsigned d = 0; d < DEPTH; d++) {
        if (d >= count) break;
        Offset bits = (i | j | ks[d]) < 0 ? border : column[d];
        if (from.type != type && (i | j | ks[d]) >= 0) bits = counter.convert(widen(bits, from.type), type, tolerance);
        counter.is_any_missing |= type == F32 ? !isfinite(__uint_as_float(bits)) : type == F64 && !isfinite(widen(bits, F64));
        store_bits(out + offset_of(size, at.x, at.y, at.z + d) * width, width, bits);
    }
    counter.add_to(tally);
}

// Moves what is not finite from `values` to `mask`. Where `distances` is given, each missing value's is `far`.
extern "C" __global__ void set_missing_aside(char* values, Offset count, unsigned type, unsigned skips, unsigned far,
                                             unsigned char* distances, char* mask) {
    const Offset i = (Offset)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    const unsigned width = width_of(type);
    const Offset bits = load_bits(values + i * width, width);
    const bool is_present = isfinite(widen(bits, type));
    store_bits(mask + i * width, width, skips ? nearest_bits(is_present, type) : bits);
    if (!is_present) store_bits(values + i * width, width, 0);
    if (distances) distances[i] = is_present ? 0 : far;
}

// Hands values on to missing neighbours, both ways along lines whose values are `stride` apart.
extern "C" __global__ void spread(Offset lines, Offset stride, unsigned length, unsigned width, unsigned char* distances,
                                  char* values) {
    const Offset line = (Offset)blockIdx.x * blockDim.x + threadIdx.x;
    if (line >= lines) return;
    Offset from = line / stride * stride * length + line % stride;
    for (unsigned step = 0; step < 2 * (length - 1); step++) {
        const Offset to = step < length - 1 ? from + stride : from - stride;
        if (distances[from] + 1 < distances[to]) {
            distances[to] = distances[from] + 1;
            store_bits(values + to * width, width, load_bits(values + from * width, width));
        }
        from = to;
    }
}

// `Finish` in cuda/lent.rs.
struct Finish {
    double skips, is_cubic, steps, full_scale, stand_in, tolerance, has_map;
    Affine map;
    double ends[3][2];
};

__device__ __forceinline__ bool is_outside(const Finish& finish, const unsigned char* flags, uint3 size, uint3 at) {
    if (flags) return flags[at.x] | flags[size.x + at.y] | flags[size.x + size.y + at.z];
    bool is_inside = true;
    for (int axis = 0; axis < 3 && finish.has_map; axis++) {
        const double texels = finish.map.at(axis, at.x, at.y, at.z) + 0.5;
        is_inside &= texels >= finish.ends[axis][0] && texels <= finish.ends[axis][1];
    }
    return !is_inside;
}

// `mask` and `flags` may be null. The flags tell which x, y and z are outside the source.
extern "C" __global__ void store(const char* samples, const char* mask, unsigned type, uint3 size, Finish finish,
                                 const unsigned char* flags, Strided to, Tally* tally) {
    uint3 at = first_value(size);
    if (at.x >= size.x || at.y >= size.y) return;
    const unsigned width = width_of(type), end = min(at.z + DEPTH, size.z);
    Counter counter;
    for (; at.z < end; at.z++) {
        const Offset place = offset_of(size, at.x, at.y, at.z) * width;
        Offset bits = load_bits(samples + place, width);
        double value = widen(bits, type);
        bool is_same = to.type == type && !mask;
        if (finish.steps) value = rint(value * finish.steps) * finish.full_scale / finish.steps, is_same = false;
        if (mask) {
            const double share = widen(load_bits(mask + place, width), type);
            if (finish.skips) value = share <= 0 ? not_a_number() : finish.is_cubic ? value : value / share;
            else if (!isfinite(share)) value = share;
        }
        if (is_outside(finish, flags, size, at)) value = not_a_number(), is_same = false;
        if (value != value && finish.stand_in == finish.stand_in) value = finish.stand_in, is_same = false;
        counter.is_any_missing |= value != value;
        if (!is_same) bits = counter.convert(value, to.type, finish.tolerance);
        store_bits(to.at(at.x, at.y, at.z), width_of(to.type), bits);
    }
    counter.add_to(tally);
}
