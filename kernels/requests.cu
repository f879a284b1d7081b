// Every fetch function, on any kind of texture. As in texture.cu, a float4 fetch only reinterprets integer texels.

// `struct Arguments` of src/cuda/requests.rs.
struct Arguments {
    float at[3];
    int whole;  // The layer, the index of tex1Dfetch, or the component of a gather.
    float dx[3], dy[3];  // A LOD is dx[0].
};

enum Kind { ONE_D, TWO_D, THREE_D, ONE_D_LAYERED, TWO_D_LAYERED, CUBE, CUBE_LAYERED };
enum Lookup { PLAIN, LOD, GRAD, GATHER, INDEX };

__device__ float4 fetch(cudaTextureObject_t t, unsigned kind, unsigned lookup, const Arguments& a) {
    const float x = a.at[0], y = a.at[1], z = a.at[2], lod = a.dx[0];
    const float2 dx2 = make_float2(a.dx[0], a.dx[1]), dy2 = make_float2(a.dy[0], a.dy[1]);
    const float4 dx = make_float4(a.dx[0], a.dx[1], a.dx[2], 0), dy = make_float4(a.dy[0], a.dy[1], a.dy[2], 0);
    switch (8 * lookup + kind) {
        case 8 * PLAIN + ONE_D: return tex1D<float4>(t, x);
        case 8 * PLAIN + TWO_D: return tex2D<float4>(t, x, y);
        case 8 * PLAIN + THREE_D: return tex3D<float4>(t, x, y, z);
        case 8 * PLAIN + ONE_D_LAYERED: return tex1DLayered<float4>(t, x, a.whole);
        case 8 * PLAIN + TWO_D_LAYERED: return tex2DLayered<float4>(t, x, y, a.whole);
        case 8 * PLAIN + CUBE: return texCubemap<float4>(t, x, y, z);
        case 8 * PLAIN + CUBE_LAYERED: return texCubemapLayered<float4>(t, x, y, z, a.whole);
        case 8 * LOD + ONE_D: return tex1DLod<float4>(t, x, lod);
        case 8 * LOD + TWO_D: return tex2DLod<float4>(t, x, y, lod);
        case 8 * LOD + THREE_D: return tex3DLod<float4>(t, x, y, z, lod);
        case 8 * LOD + ONE_D_LAYERED: return tex1DLayeredLod<float4>(t, x, a.whole, lod);
        case 8 * LOD + TWO_D_LAYERED: return tex2DLayeredLod<float4>(t, x, y, a.whole, lod);
        case 8 * LOD + CUBE: return texCubemapLod<float4>(t, x, y, z, lod);
        case 8 * LOD + CUBE_LAYERED: return texCubemapLayeredLod<float4>(t, x, y, z, a.whole, lod);
        case 8 * GRAD + ONE_D: return tex1DGrad<float4>(t, x, dx.x, dy.x);
        case 8 * GRAD + TWO_D: return tex2DGrad<float4>(t, x, y, dx2, dy2);
        case 8 * GRAD + THREE_D: return tex3DGrad<float4>(t, x, y, z, dx, dy);
        case 8 * GRAD + ONE_D_LAYERED: return tex1DLayeredGrad<float4>(t, x, a.whole, dx.x, dy.x);
        case 8 * GRAD + TWO_D_LAYERED: return tex2DLayeredGrad<float4>(t, x, y, a.whole, dx2, dy2);
        case 8 * GRAD + CUBE: return texCubemapGrad<float4>(t, x, y, z, dx, dy);
        case 8 * GRAD + CUBE_LAYERED: return texCubemapLayeredGrad<float4>(t, x, y, z, a.whole, dx, dy);
        case 8 * GATHER + TWO_D: return tex2Dgather<float4>(t, x, y, a.whole);
        default: return tex1Dfetch<float4>(t, a.whole);
    }
}

// Spare threads repeat the last fetch, since the gradient functions share work among four neighbours.
extern "C" __global__ void fetch_each(cudaTextureObject_t texture, uint2 call, const Arguments* all,
                                      unsigned long long count, float4* out) {
    const unsigned long long i = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
    const float4 value = fetch(texture, call.x, call.y, all[min(i, count - 1)]);
    if (i < count) out[i] = value;
}

// One fetch, moved to each point.
extern "C" __global__ void fetch_like(cudaTextureObject_t texture, uint2 call, Arguments like, const float* points,
                                      unsigned long long count, unsigned channels, float* out) {
    const unsigned long long i = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
    for (int axis = 0; axis < 3; axis++) like.at[axis] = points[3 * min(i, count - 1) + axis];
    const float4 value = fetch(texture, call.x, call.y, like);
    const float parts[] = {value.x, value.y, value.z, value.w};
#pragma unroll
    for (unsigned channel = 0; channel < 4; channel++) {
        if (i < count && channel < channels) out[i * channels + channel] = parts[channel];
    }
}
