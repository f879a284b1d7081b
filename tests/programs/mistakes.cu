// One of each mistake. `mistakes` makes them all, `mistakes mended` runs their twins, and further words choose cases.
// A comment of the form "mistake: ID" or "note: ID" marks the line that the report must name.
#include "common.cuh"

#define CASE(name) void name##_case()

KERNEL(degrees) {
    float longitude = 1.25f * X, latitude = 90 - 1.25f * Y, level = 1 + Z * 11 / 3.0f;
    if (mended) longitude = (X + 0.5f) / 10, latitude = (Y + 0.5f) / 8, level = (Z + 0.5f) / 4;
    OUT = tex3D<float>(t, longitude, latitude, level);  // mistake: coordinates-not-normalized
}
CASE(degrees) { RUN(degrees, texture_of(array_of(ramp(5, 4, 2), 5, 4, 2), sampler(LINEAR, true)), 10, 8, 4); }

KERNEL(centres) { OUT = tex3D<float>(t, X + 0.5f, Y + 0.5f, Z + 0.5f); }

CASE(slice_height) {
    std::vector<float> values = ramp(5, 4, 2);
    cudaMemcpy3DParms copy = copy_of(empty_array<float>(5, 4, 2), values.data(), 5, 4, 2);
    if (!is_mended) copy.srcPtr = make_cudaPitchedPtr(values.data(), 20, 4, 2);
    cudaMemcpy3D(&copy);  // mistake: copy-slice-height-too-small
}

CASE(scrambled) {
    float backwards[5][4][2], forwards[2][4][5];
    for (int i = 0; i < 5; i++)
        for (int j = 0; j < 4; j++)
            for (int k = 0; k < 2; k++) backwards[i][j][k] = forwards[k][j][i] = 100 * (i + j + k);
    cudaMemcpy3DParms copy = copy_of(empty_array<float>(5, 4, 2), is_mended ? **forwards : **backwards, 5, 4, 2);
    cudaMemcpy3D(&copy);  // mistake: copy-scrambles-axes
    RUN(centres, texture_of(copy.dstArray, sampler(POINT)), 5, 4, 2);
}

KERNEL(unset_axis) {
    OUT = tex3D<float2>(t, (X + 0.5f) / 4, (Y + 0.5f) / 4, Z / 8.0f).y;  // mistake: address-unset
}
CASE(unset_axis) {
    cudaTextureDesc description = sampler(LINEAR, true, cudaAddressModeBorder);
    if (!is_mended) description.addressMode[2] = {};
    RUN(unset_axis, texture_of(array_of(std::vector<float2>(64, {1, 2}), 4, 4, 4), description), 4, 4, 9);
}

CASE(three_channels) {
    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc(32, 32, 32, is_mended ? 32 : 0, cudaChannelFormatKindFloat);
    cudaMalloc3DArray(&array, &format, make_cudaExtent(4, 4, 4));  // mistake: no-such-channel-count
}

KERNEL(cube_as_written) {
    int x = X, y = Y, z = Z;
    if (mended) {
        OUT = tex3D<float>(t, z + 0.5f, y + 0.5f, x + 0.5f);
        return;
    }
    out[x + 8 * y + 64 * z] = tex3D<float>(t, x + 0.5f, y + 0.5f, z + 0.5f);  // mistake: host-axis-order
}
CASE(cube_as_written) {
    static float density[8][8][8];
    for (int x = 0; x < 8; x++)
        for (int y = 0; y < 8; y++)
            for (int z = 0; z < 8; z++) density[x][y][z] = x + 10 * y + 100 * z;
    cudaMemcpy3DParms copy = copy_of(empty_array<float>(8, 8, 8), (float*)nullptr, 8, 8, 8);
    copy.srcPtr = make_cudaPitchedPtr(density, 32, 8, 8);
    cudaMemcpy3D(&copy);
    RUN(cube_as_written, texture_of(copy.dstArray, sampler(POINT)), 8, 8, 8);
}

KERNEL(reversed) {
    float first = mended ? Z : X, last = mended ? X : Z;
    OUT = tex3D<float>(t, first + 0.5f, Y + 0.5f, last + 0.5f);  // mistake: coordinates-reversed
}
CASE(reversed) { RUN(reversed, texture_of(array_of(ramp(4, 6, 12), 4, 6, 12), sampler(POINT)), 12, 6, 4); }

CASE(not_zeroed) {
    std::vector<float> a = ramp(8, 8, 8), b(512, 1);
    cudaExtent extent = make_cudaExtent(32, 8, 8);
    cudaMemcpy3DParms copy = {};
    if (!is_mended) copy.srcPos = make_cudaPos(32765, 4196, 94), copy.dstPos = make_cudaPos(7, 140737, 1);
    cudaMalloc3D(&copy.dstPtr, extent);
    copy.srcPtr = make_cudaPitchedPtr(a.data(), 32, 8, 8), copy.extent = extent, copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);  // mistake: copy-not-zeroed
    copy.srcPos = copy.dstPos = {};
    for (float* values : {a.data(), is_mended ? b.data() : a.data()}) {
        cudaMalloc3D(&copy.dstPtr, extent);
        copy.srcPtr.ptr = values;
        cudaMemcpy3D(&copy);  // note: copy-repeats-source
    }
}

KERNEL(dither) {
    OUT = tex2D<unsigned char>(t, (X + 0.5f) / 4, (Y + 0.5f) / 4);  // mistake: result-type
}
CASE(dither) {
    cudaTextureDesc description = sampler(POINT, true, cudaAddressModeWrap);
    if (!is_mended) description.readMode = cudaReadModeNormalizedFloat;
    RUN(dither, texture_of(array_of(ramp<unsigned char>(16), 4, 4), description), 8, 8, 1);
}

KERNEL(whole) {
    OUT = tex2D<float>(t, X + 0.5f * mended, Y + 0.5f * mended);  // mistake: half-texel
}
CASE(whole) { RUN(whole, texture_of(array_of(ramp(12, 9), 12, 9), sampler(LINEAR)), 12, 9, 1); }

KERNEL(corners) {
    float u = mended ? (X + 0.5f) / 12 : X / 11.0f, v = mended ? (Y + 0.5f) / 9 : Y / 8.0f;
    OUT = tex2D<float>(t, u, v);  // mistake: divided-by-n-minus-1
}
CASE(corners) { RUN(corners, texture_of(array_of(ramp(12, 9), 12, 9), sampler(LINEAR, true)), 12, 9, 1); }

KERNEL(steps) {
    OUT = tex1D<float>(t, 0.5f + X / (mended ? 256.0f : 1000.0f));  // note: eight-bit-steps
}
CASE(steps) { RUN(steps, texture_of(array_of(ramp(8), 8), sampler(LINEAR)), 600, 1, 1); }

KERNEL(tiles) {
    OUT = tex1D<float>(t, (X + 0.5f) / (mended ? 8 : 1));  // mistake: wrap-needs-normalized
}
CASE(tiles) { RUN(tiles, texture_of(array_of(ramp(8), 8), sampler(POINT, is_mended, cudaAddressModeWrap)), 24, 1, 1); }

KERNEL(zeroed) {
    OUT = tex2D<float>(t, (X + 0.5f) / 16, (Y + 0.5f) / 16);  // note: edge-blends-with-opposite
}
CASE(zeroed) {
    cudaTextureDesc description = sampler(LINEAR, true, is_mended ? cudaAddressModeClamp : cudaTextureAddressMode());
    RUN(zeroed, texture_of(array_of(ramp(8, 8), 8, 8), description), 16, 16, 1);
}

KERNEL(fading) {
    OUT = tex1D<float>(t, (X + 0.5f) / 4);  // note: edge-fades-to-border
}
CASE(fading) {
    cudaTextureDesc description = sampler(LINEAR);
    if (!is_mended) description.addressMode[0] = cudaAddressModeBorder;
    RUN(fading, texture_of(array_of(ramp(8), 8), description), 32, 1, 1);
}

KERNEL(edges) {
    OUT = tex1D<float>(t, (X + 0.5f * mended) / 50);  // mistake: point-on-texel-edge
}
CASE(edges) { RUN(edges, texture_of(array_of(ramp(50), 50), sampler(POINT, true)), 50, 1, 1); }

KERNEL(bytes) {
    OUT = tex1D<float>(t, X + 0.5f);  // note: normalized-float-read
}
CASE(bytes) {
    cudaTextureDesc description = sampler(POINT);
    if (!is_mended) description.readMode = cudaReadModeNormalizedFloat;
    RUN(bytes, texture_of(is_mended ? array_of(ramp(16), 16) : array_of(ramp<unsigned char>(16), 16), description), 16, 1, 1);
}

KERNEL(integers) {
    if (mended) {
        OUT = tex1D<int>(t, X + 0.5f);
        return;
    }
    OUT = tex1D<float>(t, X + 0.5f);  // mistake: result-type
}
CASE(integers) { RUN(integers, texture_of(array_of(ramp<int>(16), 16), sampler(POINT)), 16, 1, 1); }

KERNEL(integer_bits) {
    OUT = tex1D<float>(t, X + 0.5f);  // mistake: integer-bits-as-float
}
CASE(integer_bits) {
    std::vector<float> values = ramp(16);
    if (!is_mended) memcpy(values.data(), ramp<int>(16).data(), 64);
    RUN(integer_bits, texture_of(array_of(values, 16), sampler(POINT)), 16, 1, 1);
}

KERNEL(shorts) {
    OUT = 65535 * tex1D<float>(t, 0.5f + X / 16.0f);  // note: sixteen-bit-steps
}
CASE(shorts) {
    cudaTextureDesc description = sampler(LINEAR);
    if (!is_mended) description.readMode = cudaReadModeNormalizedFloat;
    RUN(shorts, texture_of(is_mended ? array_of(ramp(8), 8) : array_of(ramp<unsigned short>(8), 8), description), 64, 1, 1);
}

KERNEL(missing) {
    OUT = tex2D<float>(t, X + 0.75f, Y + 0.75f);  // note: nan-spreads
}
CASE(missing) {
    std::vector<float> values = ramp(8, 8);
    if (!is_mended) values[27] = __builtin_nanf("");
    RUN(missing, texture_of(array_of(values, 8, 8), sampler(LINEAR)), 7, 7, 1);
}

CASE(too_long) {
    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaExtent extent = is_mended ? make_cudaExtent(4, 4, 20000) : make_cudaExtent(20000, 4, 4);
    cudaMalloc3DArray(&array, &format, extent);  // mistake: size-above-limit
}

CASE(long_pitch) {
    std::vector<float> values = ramp(9, 7, 3);
    values.resize(400);
    cudaMemcpy3DParms copy = copy_of(empty_array<float>(9, 7, 3), values.data(), 9, 7, 3);
    if (!is_mended) copy.srcPtr.pitch = 48;
    cudaMemcpy3D(&copy);  // mistake: copy-shears-rows
}

CASE(tall_slices) {
    std::vector<float> values = ramp(9, 7, 4);
    values.resize(600, -1);
    cudaMemcpy3DParms copy = copy_of(empty_array<float>(9, 7, 4), values.data(), 9, 7, 4);
    if (!is_mended) copy.srcPtr.ysize = 9;
    cudaMemcpy3D(&copy);  // mistake: copy-shears-slices
}

CASE(padded_host) {
    std::vector<float> values = ramp(24, 12);
    cudaArray_t array = empty_array<float>(20, 12, 1);
    cudaMemcpy3DParms copy = copy_of(array, values.data(), 20, 12, 1);
    if (is_mended) copy.srcPtr.pitch = 96;
    cudaMemcpy3D(&copy);  // mistake: copy-shears-rows
    RUN(centres, texture_of(array, sampler(POINT)), 20, 12, 1);
}

float* pitched_ramp(size_t* pitch) {
    float* memory;
    cudaMallocPitch(&memory, pitch, 96, 10);
    cudaMemcpy2D(memory, *pitch, ramp(24, 10).data(), 96, 96, 10, cudaMemcpyHostToDevice);
    return memory;
}

CASE(padded_card) {
    size_t pitch;
    float* memory = pitched_ramp(&pitch);
    cudaArray_t array = empty_array<float>(24, 10);
    if (!is_mended) pitch = 96;
    cudaMemcpy2DToArray(array, 0, 0, memory, pitch, 96, 10, cudaMemcpyDeviceToDevice);  // mistake: copy-shears-rows
}

KERNEL(rows) {
    OUT = tex2D<float>(t, X + 0.5f, Y + 0.5f);  // mistake: pitch-shears-rows
}
CASE(rows) {
    size_t pitch;
    float* memory = pitched_ramp(&pitch);
    RUN(rows, texture_of(pitched(memory, 24, 10, is_mended ? pitch : 96), sampler(POINT)), 24, 10, 1);
}

CASE(width_in_bytes) {
    std::vector<float> values = ramp(5, 4, 2);
    cudaMemcpy3DParms copy = copy_of(empty_array<float>(5, 4, 2), values.data(), 5, 4, 2);
    if (!is_mended) copy.extent.width = 20;
    cudaMemcpy3D(&copy);  // mistake: copy-width-in-bytes
}

CASE(pitch_in_texels) {
    std::vector<float> values = ramp(8, 8);
    cudaArray_t array = empty_array<float>(8, 8);
    size_t pitch = is_mended ? 32 : 8;
    cudaMemcpy2DToArray(array, 0, 0, values.data(), pitch, 32, 8, cudaMemcpyHostToDevice);  // mistake: copy-pitch-too-small
}

CASE(no_depth) {
    std::vector<float> values = ramp(8, 8);
    cudaMemcpy3DParms copy = copy_of(empty_array<float>(8, 8), values.data(), 8, 8, is_mended);
    cudaMemcpy3D(&copy);  // mistake: copy-is-empty
}

KERNEL(quarter) {
    OUT = tex2D<float>(t, X + 0.5f, Y + 0.5f);  // mistake: array-partly-filled
}
CASE(quarter) {
    cudaArray_t array = empty_array<float>(16, 4);
    cudaMemcpy2DToArray(array, 0, 0, ramp(16, 4).data(), 64, is_mended ? 64 : 16, 4, cudaMemcpyHostToDevice);
    RUN(quarter, texture_of(array, sampler(POINT)), 16, 4, 1);
}

KERNEL(unfilled) {
    OUT = tex1D<float>(t, X + 0.5f);  // mistake: array-never-filled
}
CASE(unfilled) { RUN(unfilled, texture_of(is_mended ? array_of(ramp(8), 8) : empty_array<float>(8), sampler(POINT)), 8, 1, 1); }

CASE(refused) {
    Texture texture;
    cudaResourceDesc bytes = resource(array_of(ramp<unsigned char>(8), 8)), floats = resource(array_of(ramp(8), 8));
    cudaTextureDesc element = sampler(LINEAR), scaled = element;
    scaled.readMode = cudaReadModeNormalizedFloat;
    cudaCreateTextureObject(&texture, &bytes, is_mended ? &scaled : &element, nullptr);  // mistake: cannot-filter-integers
    cudaCreateTextureObject(&texture, &floats, is_mended ? &element : &scaled, nullptr);  // mistake: cannot-normalize
    cudaResourceDesc rows = pitched(output(), 10, 10, is_mended ? 64 : 40);
    cudaCreateTextureObject(&texture, &rows, &element, nullptr);  // mistake: pitch-misaligned
}

KERNEL(texels) {
    OUT = tex2D<float>(t, X + 0.5f, Y + 0.5f);  // mistake: texel-coordinates-when-normalized
}
CASE(texels) { RUN(texels, texture_of(array_of(ramp(8, 6), 8, 6), sampler(LINEAR, !is_mended)), 8, 6, 1); }

KERNEL(fractions) {
    OUT = tex2D<float>(t, (X + 0.5f) / 8, (Y + 0.5f) / 6);  // mistake: normalized-coordinates-when-texel
}
CASE(fractions) { RUN(fractions, texture_of(array_of(ramp(8, 6), 8, 6), sampler(LINEAR, is_mended)), 8, 6, 1); }

KERNEL(undefined) {
    OUT = tex1D<float>(t, mended ? 0.5f : X / (gridDim.x - 1.0f));  // mistake: coordinate-not-finite
}
CASE(undefined) { RUN(undefined, texture_of(array_of(ramp(8), 8), sampler(LINEAR)), 8, 1, 1); }

KERNEL(too_few) {
    OUT = tex1Dfetch<float>(t, X);  // mistake: index-out-of-range
}
CASE(too_few) {
    size_t pitch;
    RUN(too_few, texture_of(linear(pitched_ramp(&pitch), is_mended ? 96 : 24), sampler(POINT)), 24, 1, 1);
}

KERNEL(layers) {
    OUT = tex2DLayered<float>(t, X + 0.5f, Y + 0.5f, Z - !mended);  // mistake: negative-layer
}
CASE(layers) { RUN(layers, texture_of(array_of(ramp(4, 4, 3), 4, 4, 3, cudaArrayLayered), sampler(POINT)), 4, 4, 3); }

KERNEL(levels) {
    OUT = tex2DLod<float>(t, (X + 0.5f) / 4, (Y + 0.5f) / 4, 2);  // mistake: only-level-0
}
CASE(levels) {
    cudaTextureDesc description = sampler(LINEAR, true);
    if (is_mended) description.maxMipmapLevelClamp = 4;
    RUN(levels, texture_of(mipmapped(5, 5), description), 4, 4, 1);
}

KERNEL(other_kind) {
    if (mended) {
        OUT = tex2DLayered<float>(t, X + 0.5f, Y + 0.5f, Z);
        return;
    }
    OUT = tex3D<float>(t, X + 0.5f, Y + 0.5f, Z + 0.5f);  // mistake: wrong-kind
}
CASE(other_kind) { RUN(other_kind, texture_of(array_of(ramp(4, 4, 3), 4, 4, 3, cudaArrayLayered), sampler(POINT)), 4, 4, 3); }

KERNEL(indexed_array) {
    if (mended) {
        OUT = tex1D<float>(t, X + 0.5f);
        return;
    }
    OUT = tex1Dfetch<float>(t, X);  // mistake: wrong-kind
}
CASE(indexed_array) { RUN(indexed_array, texture_of(array_of(ramp(8), 8), sampler(POINT)), 8, 1, 1); }

KERNEL(freed) {
    OUT = tex1D<float>(t, X + 0.5f);  // mistake: memory-freed
}
CASE(freed) {
    cudaArray_t array = array_of(ramp(8), 8);
    Texture texture = texture_of(array, sampler(POINT));
    if (!is_mended) cudaFreeArray(array);
    RUN(freed, texture, 8, 1, 1);
}

KERNEL(gone) {
    OUT = tex1D<float>(t, X + 0.5f);  // mistake: texture-destroyed
}
CASE(gone) {
    Texture texture = texture_of(array_of(ramp(8), 8), sampler(POINT));
    if (!is_mended) cudaDestroyTextureObject(texture);
    RUN(gone, texture, 8, 1, 1);
}

KERNEL(null) {
    OUT = tex1D<float>(t, X + 0.5f);  // mistake: null-handle
}
CASE(null) { RUN(null, is_mended ? texture_of(array_of(ramp(8), 8), sampler(POINT)) : 0, 8, 1, 1); }

int main(int count, char** words) {
    is_mended = count > 1 && !strcmp(words[1], "mended");
#define TRY(name)                                                        \
    for (int word = 1 + is_mended; word <= count; word++)                \
        if (word < count ? !strcmp(words[word], #name) : count == 1 + is_mended) name##_case();
    TRY(degrees) TRY(slice_height) TRY(scrambled) TRY(unset_axis) TRY(three_channels) TRY(cube_as_written) TRY(reversed)
    TRY(not_zeroed) TRY(dither) TRY(whole) TRY(corners) TRY(steps) TRY(tiles) TRY(zeroed) TRY(fading) TRY(edges)
    TRY(bytes) TRY(integers) TRY(integer_bits) TRY(shorts) TRY(missing) TRY(too_long) TRY(long_pitch) TRY(tall_slices)
    TRY(padded_host) TRY(padded_card) TRY(rows) TRY(width_in_bytes) TRY(pitch_in_texels) TRY(no_depth) TRY(quarter)
    TRY(unfilled) TRY(refused) TRY(texels) TRY(fractions) TRY(undefined) TRY(too_few) TRY(layers) TRY(levels)
    TRY(other_kind) TRY(indexed_array) TRY(freed) TRY(gone) TRY(null)
}
