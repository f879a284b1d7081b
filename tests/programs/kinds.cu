// A correct program that makes every kind of fetch, from every kind of memory. Each launch has 64 threads.
#include <cuda_fp16.h>

#include "common.cuh"

#define U (X * 0.0171f - 0.05f)
#define V (X * 37 % 64 * 0.0163f - 0.02f)
#define W (X * 11 % 64 * 0.0157f)

KERNEL(row) { OUT = tex1D<float>(t, U); }
KERNEL(image) { OUT = tex2D<float>(t, U, V); }
KERNEL(colours) {
    float4 colour = tex2D<float4>(t, U, V);
    OUT = colour.x + colour.y + colour.z + colour.w;
}
KERNEL(volume) { OUT = tex3D<float>(t, U, V, W); }
KERNEL(labels) { OUT = tex3D<short>(t, U, V, W); }
KERNEL(rows) { OUT = tex1DLayered<float>(t, U, X % 3); }
KERNEL(images) { OUT = tex2DLayered<float>(t, U, V, X % 3); }
KERNEL(cube) { OUT = texCubemap<float>(t, U - 0.5f, V - 0.5f, W - 0.5f); }
KERNEL(cubes) { OUT = texCubemapLayered<float>(t, U - 0.5f, V - 0.5f, W - 0.5f, X % 2); }
KERNEL(gather) { OUT = tex2Dgather<float4>(t, U, V, 0).z; }
KERNEL(level) { OUT = tex2DLod<float>(t, U, V, W * 4); }
KERNEL(slope) { OUT = tex2DGrad<float>(t, U, V, make_float2(W, 0.01f), make_float2(0.02f, W / 2)); }
KERNEL(indexed) { OUT = tex1Dfetch<float>(t, X); }
KERNEL(in_place) { out[X] = 2 * tex1Dfetch<float>(t, X); }
KERNEL(by_hand) {
    float result = 0;
    asm("{ .reg .pred odd; .reg .f32 y, z, w; setp.ne.u32 odd, %2, 0; mov.f32 %0, %3;\n"
        "@!odd tex.2d.v4.f32.f32 {%0, y, z, w}, [%1, {%0, 0f3e99999a}]; }"
        : "=f"(result)
        : "l"(t), "r"(X % 2), "f"(U));
    OUT = result;
}
__device__ __noinline__ float shared_helper(Texture t, float u) { return tex1D<float>(t, u); }
KERNEL(first_caller) { OUT = shared_helper(t, U); }
KERNEL(second_caller) { OUT = shared_helper(t, V) + shared_helper(t, W); }
__global__ void bindless(const Texture* textures, float* out) { OUT = tex1D<float>(textures[X % 4], U); }
__global__ void paint(cudaSurfaceObject_t surface, float value) { surf2Dwrite(value + X * Y, surface, 4 * X, Y); }

int main() {
    cudaTextureDesc smooth = sampler(LINEAR, true), scaled = sampler(LINEAR, true, cudaAddressModeMirror);
    scaled.readMode = cudaReadModeNormalizedFloat;
    Texture one_row = texture_of(array_of(ramp(9), 9), smooth), flat = texture_of(array_of(ramp(9, 7), 9, 7), smooth);
    RUN(row, one_row, 64, 1, 1);
    RUN(row, texture_of(array_of(ramp(9), 9, 1), smooth), 64, 1, 1);
    RUN(image, flat, 64, 1, 1);
    RUN(by_hand, flat, 64, 1, 1);
    RUN(volume, texture_of(array_of(ramp(9, 7, 5), 9, 7, 5), sampler(LINEAR, true, cudaAddressModeBorder)), 64, 1, 1);
    RUN(labels, texture_of(array_of(ramp<short>(9, 7, 5), 9, 7, 5), sampler(POINT, true)), 64, 1, 1);
    RUN(rows, texture_of(array_of(ramp(9, 1, 3), 9, 0, 3, cudaArrayLayered), smooth), 64, 1, 1);
    RUN(images, texture_of(array_of(ramp(9, 7, 3), 9, 7, 3, cudaArrayLayered), smooth), 64, 1, 1);
    RUN(cube, texture_of(array_of(ramp(4, 4, 6), 4, 4, 6, cudaArrayCubemap), smooth), 64, 1, 1);
    cudaTextureDesc seamless = smooth, mips = smooth;
    seamless.seamlessCubemap = 1, mips.mipmapFilterMode = LINEAR, mips.maxMipmapLevelClamp = 4;
    RUN(cubes, texture_of(array_of(ramp(4, 4, 12), 4, 4, 12, cudaArrayCubemap | cudaArrayLayered), seamless), 64, 1, 1);
    RUN(gather, texture_of(array_of(ramp(9, 7), 9, 7, 0, cudaArrayTextureGather), smooth), 64, 1, 1);
    Texture chain = texture_of(mipmapped(5, 5), mips);
    RUN(level, chain, 64, 1, 1);
    RUN(slope, chain, 64, 1, 1);

    std::vector<uchar4> noise(64);
    for (uchar4& texel : noise) texel = make_uchar4(rand(), rand(), rand(), rand());
    cudaTextureDesc srgb = scaled;
    srgb.sRGB = 1;
    RUN(colours, texture_of(array_of(noise, 8, 8), srgb), 64, 1, 1);
    cudaArray_t blocks, halves;
    cudaChannelFormatDesc bc3 = cudaCreateChannelDesc<cudaChannelFormatKindUnsignedBlockCompressed3>();
    cudaMallocArray(&blocks, &bc3, 16, 16);
    cudaMemcpy2DToArray(blocks, 0, 0, noise.data(), 64, 64, 4, cudaMemcpyHostToDevice);
    RUN(colours, texture_of(blocks, scaled), 64, 1, 1);
    cudaChannelFormatDesc half = cudaCreateChannelDescHalf();
    cudaMallocArray(&halves, &half, 9, 7);
    cudaMemcpy2DToArray(halves, 0, 0, ramp<__half>(9, 7).data(), 18, 18, 7, cudaMemcpyHostToDevice);
    RUN(image, texture_of(halves, smooth), 64, 1, 1);

    float* memory;
    size_t pitch;
    cudaMallocPitch(&memory, &pitch, 256, 7);
    cudaMemcpy2D(memory, pitch, ramp(64, 7).data(), 256, 256, 7, cudaMemcpyHostToDevice);
    RUN(image, texture_of(pitched(memory, 64, 7, pitch), smooth), 64, 1, 1);
    RUN(indexed, texture_of(linear(memory, 256), sampler(POINT)), 64, 1, 1);
    RUN(in_place, texture_of(linear(output(), 256), sampler(POINT)), 64, 1, 1);

    cudaArray_t canvas = empty_array<float>(8, 8, 0, cudaArraySurfaceLoadStore);
    cudaResourceDesc painted = resource(canvas);
    cudaSurfaceObject_t surface;
    cudaCreateSurfaceObject(&surface, &painted);
    Texture picture = texture_of(canvas, smooth);
    for (float value : {1, 2, 3}) paint<<<8, 8>>>(surface, value), RUN(image, picture, 64, 1, 1);

    RUN(first_caller, one_row, 64, 1, 1);
    RUN(second_caller, one_row, 64, 1, 1);
    Texture* textures;
    cudaMallocManaged(&textures, 32);
    for (int i = 0; i < 4; i++) textures[i] = texture_of(array_of(ramp(5 + i), 5 + i), smooth);
    bindless<<<1, 64>>>(textures, output()), show("bindless", 64);
}
