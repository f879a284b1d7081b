// What the test programs share. They ignore errors on purpose, as the programs that they stand for do.
#pragma once
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

using Texture = cudaTextureObject_t;

// The grid is the size of the output, with one block for each row.
#define KERNEL(name) __global__ void name(Texture t, float* out, bool mended)
#define X int(threadIdx.x)
#define Y int(blockIdx.x)
#define Z int(blockIdx.y)
#define OUT out[(Z * gridDim.x + Y) * blockDim.x + X]

inline bool is_mended = false;

inline float* output() {
    static float* memory = nullptr;
    if (!memory) cudaMalloc(&memory, 1 << 20);
    return memory;
}

// Prints a hash of the results, which watching must not change.
inline void show(const char* name, size_t count) {
    std::vector<unsigned> bits(count);
    cudaError_t error = cudaMemcpy(bits.data(), output(), count * 4, cudaMemcpyDeviceToHost);
    unsigned hash = 0;
    for (unsigned word : bits) hash = hash * 31 + word;
    printf("%s %08x %s\n", name, hash, cudaGetErrorName(error));
}

#define RUN(kernel, texture, width, height, depth) \
    (kernel<<<dim3(height, depth), width>>>(texture, output(), is_mended), show(#kernel, (width) * (height) * (depth)))

template <typename T = float>
std::vector<T> ramp(int width, int height = 1, int depth = 1) {
    std::vector<T> values;
    for (int z = 0; z < depth; z++)
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++) values.push_back(T(1 + x + 10 * y + 100 * z));
    return values;
}

template <typename T>
cudaArray_t empty_array(int width, int height = 0, int depth = 0, unsigned flags = 0) {
    cudaArray_t array = nullptr;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
    cudaMalloc3DArray(&array, &format, make_cudaExtent(width, height, depth), flags);
    return array;
}

template <typename T>
cudaMemcpy3DParms copy_of(cudaArray_t array, const T* values, int width, int height, int depth) {
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr((void*)values, width * sizeof(T), width, height);
    copy.dstArray = array;
    copy.extent = make_cudaExtent(width, height, depth);
    copy.kind = cudaMemcpyHostToDevice;
    return copy;
}

template <typename T>
cudaArray_t array_of(const std::vector<T>& values, int width, int height = 0, int depth = 0, unsigned flags = 0) {
    cudaArray_t array = empty_array<T>(width, height, depth, flags);
    cudaMemcpy3DParms copy = copy_of(array, values.data(), width, height ? height : 1, depth ? depth : 1);
    cudaMemcpy3D(&copy);
    return array;
}

inline cudaTextureDesc sampler(cudaTextureFilterMode filter, bool normalized = false,
                               cudaTextureAddressMode address = cudaAddressModeClamp) {
    cudaTextureDesc description = {};
    description.addressMode[0] = description.addressMode[1] = description.addressMode[2] = address;
    description.filterMode = filter;
    description.normalizedCoords = normalized;
    return description;
}

inline cudaResourceDesc resource(cudaArray_t array) {
    cudaResourceDesc description = {};
    description.res.array.array = array;
    return description;
}

inline cudaResourceDesc linear(void* memory, size_t bytes) {
    cudaResourceDesc description = {};
    description.resType = cudaResourceTypeLinear;
    description.res.linear = {memory, cudaCreateChannelDesc<float>(), bytes};
    return description;
}

inline cudaResourceDesc pitched(void* memory, size_t width, size_t height, size_t pitch) {
    cudaResourceDesc description = {};
    description.resType = cudaResourceTypePitch2D;
    description.res.pitch2D = {memory, cudaCreateChannelDesc<float>(), width, height, pitch};
    return description;
}

// A square of 16, of whose levels the first few are filled.
inline cudaResourceDesc mipmapped(int levels, int filled) {
    cudaResourceDesc description = {};
    description.resType = cudaResourceTypeMipmappedArray;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMallocMipmappedArray(&description.res.mipmap.mipmap, &format, make_cudaExtent(16, 16, 0), levels);
    for (int level = 0, side = 16; level < filled; level++, side /= 2) {
        cudaArray_t array;
        cudaGetMipmappedArrayLevel(&array, description.res.mipmap.mipmap, level);
        std::vector<float> values = ramp(side, side);
        cudaMemcpy2DToArray(array, 0, 0, values.data(), side * 4, side * 4, side, cudaMemcpyHostToDevice);
    }
    return description;
}

inline Texture texture_of(const cudaResourceDesc& memory, const cudaTextureDesc& description) {
    Texture texture = 0;
    cudaCreateTextureObject(&texture, &memory, &description, nullptr);
    return texture;
}

inline Texture texture_of(cudaArray_t array, const cudaTextureDesc& description) {
    return texture_of(resource(array), description);
}

constexpr cudaTextureFilterMode POINT = cudaFilterModePoint, LINEAR = cudaFilterModeLinear;
