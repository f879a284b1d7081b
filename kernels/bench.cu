// Yardsticks for `texelscope bench`: the kernels that anyone would write first, and the cost of the memory alone.

// Takes an output index to texel coordinates.
struct PlainMap {
    float rows[3][4];

    __device__ float at(int axis, float x, float y, float z) const {
        return fmaf(rows[axis][0], x, fmaf(rows[axis][1], y, fmaf(rows[axis][2], z, rows[axis][3])));
    }
};

// One thread and one fetch for each sample of a cube.
extern "C" __global__ void plain_texture(cudaTextureObject_t texture, PlainMap map, unsigned side, float* out) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const unsigned z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= side || y >= side || z >= side) return;
    out[((size_t)z * side + y) * side + x] = tex3D<float>(texture, map.at(0, x, y, z), map.at(1, x, y, z), map.at(2, x, y, z));
}

__device__ __forceinline__ float mix(float a, float b, float t) { return fmaf(t, b - a, a); }

// The same interpolation, clamped, from a cube in global memory.
__device__ __forceinline__ float interpolate(const float* cube, int side, float3 at) {
    const float last = side - 1;
    const float x = fminf(fmaxf(at.x - 0.5f, 0), last), y = fminf(fmaxf(at.y - 0.5f, 0), last);
    const float z = fminf(fmaxf(at.z - 0.5f, 0), last);
    const int i = min((int)x, side - 2), j = min((int)y, side - 2), k = min((int)z, side - 2);
    const float* p = cube + ((size_t)k * side + j) * side + i;
    const float* q = p + side * side;
    const float lower = mix(mix(__ldg(p), __ldg(p + 1), x - i), mix(__ldg(p + side), __ldg(p + side + 1), x - i), y - j);
    const float upper = mix(mix(__ldg(q), __ldg(q + 1), x - i), mix(__ldg(q + side), __ldg(q + side + 1), x - i), y - j);
    return mix(lower, upper, z - k);
}

extern "C" __global__ void plain_global(const float* cube, int cube_side, PlainMap map, unsigned side, float* out) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const unsigned z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= side || y >= side || z >= side) return;
    const float3 at = make_float3(map.at(0, x, y, z), map.at(1, x, y, z), map.at(2, x, y, z));
    out[((size_t)z * side + y) * side + x] = interpolate(cube, cube_side, at);
}

extern "C" __global__ void plain_global_points(const float* cube, int cube_side, const float3* points, size_t count, float* out) {
    const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) out[i] = interpolate(cube, cube_side, points[i]);
}

// Reads the input once and writes the output, a whole multiple of it, once. Nothing that resamples can be faster.
extern "C" __global__ void floor_copy(const float4* input, size_t count, unsigned copies, float4* out) {
    const size_t block = (size_t)blockIdx.x * blockDim.x;
    if (block + threadIdx.x >= count) return;
    const float4 value = __ldg(input + block + threadIdx.x);
    for (unsigned i = 0; i < copies; i++) __stcs(out + block * copies + i * blockDim.x + threadIdx.x, value);
}
