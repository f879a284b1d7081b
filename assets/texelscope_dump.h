// Saves what a CUDA texture really holds, with its real sampler settings, as a NRRD file that Texelscope opens.
//
//     #include "texelscope_dump.h"          // after cuda_runtime.h or cuda.h
//     texelscope_dump(texture, "mine.nrrd");
//
// It takes every kind of texture, with its levels, layers, faces and blocks.
// Call it on the host, with the texture's device or context current. It waits for the device, replaces any file at
// that path, and returns true; or it says why not on standard error and returns false.
//
// It takes C++11, and links against nothing new: the runtime (CUDA 11.3 or later) if you use that, and the driver if
// only cuda.h is included. Define TEXELSCOPE_DRIVER_API to choose the driver in any case.
//
// Written by `texelscope code --for dump-header`. MIT OR Apache-2.0.

#ifndef TEXELSCOPE_DUMP_H
#define TEXELSCOPE_DUMP_H

#if defined(CUDA_VERSION) && !defined(CUDART_VERSION) && !defined(TEXELSCOPE_DRIVER_API)
#define TEXELSCOPE_DRIVER_API
#endif

#include <cuda.h>
#ifndef TEXELSCOPE_DRIVER_API
#include <cuda_runtime_api.h>
#endif

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

// Everything is static, so that the files of one program may choose different APIs.
namespace texelscope_detail {

// The driver's description of a texture is what the hardware follows, so it is read under either API.
#ifdef TEXELSCOPE_DRIVER_API
#define TEXELSCOPE_CALL(name, ...) name(__VA_ARGS__)
#else
#define TEXELSCOPE_CALL(name, ...) texelscope_detail::call<decltype(&name)>(#name, __VA_ARGS__)

template <class Function, class... Arguments>
static CUresult call(const char* name, Arguments... arguments) {
    void* function = nullptr;
#if CUDART_VERSION >= 12050
    const cudaError_t error = cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableLegacyStream, nullptr);
#else
    const cudaError_t error = cudaGetDriverEntryPoint(name, &function, cudaEnableLegacyStream);
#endif
    if (error != cudaSuccess) return static_cast<CUresult>(error);
    return function ? reinterpret_cast<Function>(function)(arguments...) : CUDA_ERROR_NOT_FOUND;
}
#endif

// Functions here return an empty string, or the cause of a failure and its fix.
#define TEXELSCOPE_TRY(action, result)                          \
    do {                                                        \
        const CUresult code = (result);                         \
        if (code != CUDA_SUCCESS) return failure(action, code); \
    } while (0)

static inline std::string failure(const char* action, CUresult code) {
    return std::string("CUDA failed to ") + action + " (error " + std::to_string(static_cast<int>(code)) +
           "). Check that the texture and its array are alive, that their device or context is current, and that no "
           "earlier kernel has failed";
}

struct Format {
    unsigned code;     // A CUarray_format, as a number, since older toolkits lack the later ones.
    const char *name, *nrrd_type;
    size_t bytes;      // Of a channel, or of all that is packed together.
    bool can_normalize;
    size_t packed_side;  // The texels along each side of what is packed together, or 0.
};

// The plain ones are in the order of CUresourceViewFormat. The _SRGB formats are their twins under the sRGB flag.
static const Format FORMATS[] = {
    {0x01, "u8", "uint8", 1, true, 0},           {0x08, "i8", "int8", 1, true, 0},
    {0x02, "u16", "uint16", 2, true, 0},         {0x09, "i16", "int16", 2, true, 0},
    {0x03, "u32", "uint32", 4, false, 0},        {0x0A, "i32", "int32", 4, false, 0},
    {0x10, "f16", "uint16", 2, false, 0},        {0x20, "f32", "float", 4, false, 0},
    {0x91, "bc1", "uint8", 8, false, 4},         {0x92, "bc1", "uint8", 8, false, 4},
    {0x93, "bc2", "uint8", 16, false, 4},        {0x94, "bc2", "uint8", 16, false, 4},
    {0x95, "bc3", "uint8", 16, false, 4},        {0x96, "bc3", "uint8", 16, false, 4},
    {0x97, "bc4", "uint8", 8, false, 4},         {0x98, "bc4-signed", "uint8", 8, false, 4},
    {0x99, "bc5", "uint8", 16, false, 4},        {0x9A, "bc5-signed", "uint8", 16, false, 4},
    {0x9B, "bc6h", "uint8", 16, false, 4},       {0x9C, "bc6h-signed", "uint8", 16, false, 4},
    {0x9D, "bc7", "uint8", 16, false, 4},        {0x9E, "bc7", "uint8", 16, false, 4},
    {0x50, "rgb10a2", "uint8", 4, false, 1},
};

// Flags of a sampler, as numbers for the same reason.
static const unsigned SRGB = 0x10, SEAMLESS = 0x40;

struct Texture {
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC sampler;
    CUDA_ARRAY3D_DESCRIPTOR shape;  // It is 0 on an axis that the texture lacks.
    std::vector<CUarray> levels;    // None for ordinary memory.
    const Format* format;
    bool normalizes, is_reinterpreted, is_partial;

    bool is_layered() const { return (shape.Flags & CUDA_ARRAY3D_LAYERED) != 0; }
    bool is_cube() const { return (shape.Flags & CUDA_ARRAY3D_CUBEMAP) != 0; }
    bool is_volume() const { return shape.Depth && !is_layered() && !is_cube(); }
    bool is_half() const { return format->code == CU_AD_FORMAT_HALF; }
    size_t unit_bytes() const { return format->bytes * (format->packed_side ? 1 : shape.NumChannels); }

    // Version 1 says all that there is to say about a plain 3D array, and every release reads it.
    bool is_plain_volume() const {
        const bool is_float = is_half() || format->code == CU_AD_FORMAT_FLOAT;
        const bool blends_integers = sampler.filterMode == CU_TR_FILTER_MODE_LINEAR && !is_float && !normalizes;
        return resource.resType == CU_RESOURCE_TYPE_ARRAY && is_volume() && !format->packed_side && !blends_integers &&
               !(sampler.flags & SRGB);
    }
};

// The size of a level, in texels or in blocks.
struct Stored {
    size_t width, height, depth;

    Stored(const Texture& texture, size_t level) {
        const size_t one = 1, side = (std::max)(texture.format->packed_side, one);
        width = ((std::max)(texture.shape.Width >> level, one) + side - 1) / side;
        height = ((std::max)(texture.shape.Height >> level, one) + side - 1) / side;
        depth = (std::max)(texture.shape.Depth >> (texture.is_volume() ? level : 0), one);
    }
};

static inline std::string wait_for_device() {
    CUcontext context = nullptr;
    TEXELSCOPE_TRY("find the context", TEXELSCOPE_CALL(cuCtxGetCurrent, &context));
#ifdef TEXELSCOPE_DRIVER_API
    if (!context) return "this thread has no CUDA context. Call cuCtxSetCurrent first";
    TEXELSCOPE_TRY("finish earlier work", cuCtxSynchronize());
#else
    // This also gives a new thread its context.
    TEXELSCOPE_TRY("finish earlier work", static_cast<CUresult>(cudaDeviceSynchronize()));
#endif
    return "";
}

static inline std::string find_texels(CUtexObject object, Texture& texture) {
    CUDA_RESOURCE_DESC& resource = texture.resource;
    CUDA_ARRAY3D_DESCRIPTOR& shape = texture.shape;
    TEXELSCOPE_TRY("describe the texture", TEXELSCOPE_CALL(cuTexObjectGetResourceDesc, &resource, object));
    if (resource.resType == CU_RESOURCE_TYPE_PITCH2D) {
        const auto& memory = resource.res.pitch2D;
        shape = {memory.width, memory.height, 0, memory.format, memory.numChannels, 0};
        return "";
    }
    if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
        // The width follows from the format.
        shape = {0, 0, 0, resource.res.linear.format, resource.res.linear.numChannels, 0};
        return "";
    }
    CUarray array = resource.res.array.hArray;
    if (resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
        // Nothing reports the number of levels, so this asks for each until one is refused.
        const CUmipmappedArray chain = resource.res.mipmap.hMipmappedArray;
        TEXELSCOPE_TRY("find level 0", TEXELSCOPE_CALL(cuMipmappedArrayGetLevel, &array, chain, 0u));
        for (unsigned level = 0; level < 32 && !TEXELSCOPE_CALL(cuMipmappedArrayGetLevel, &array, chain, level); level++) {
            texture.levels.push_back(array);
        }
    } else {
        texture.levels.push_back(array);
    }
    TEXELSCOPE_TRY("describe the array", TEXELSCOPE_CALL(cuArray3DGetDescriptor, &shape, texture.levels[0]));
    return "";
}

static inline std::string find_format(Texture& texture) {
    const unsigned code = texture.shape.Format;
    // The UNORM and SNORM formats, in threes, are u8, u16, i8 and i16 that are always normalized.
    const bool is_norm = code >= 0xC0 && code <= 0xCB;
    const unsigned integers[] = {0x01, 0x02, 0x08, 0x09}, plain = is_norm ? integers[(code - 0xC0) / 3] : code;
    for (const Format& format : FORMATS) {
        if (format.code == plain) texture.format = &format;
    }
    if (!texture.format) {
        return "the array's format (CUarray_format " + std::to_string(code) +
               ") is not supported. Use integers, floats, BC1 to BC7, or 10:10:10:2";
    }
    // The driver normalizes 8- and 16-bit integers unless it is told not to, and no other plain type.
    texture.normalizes = is_norm || (texture.format->can_normalize && !(texture.sampler.flags & CU_TRSF_READ_AS_INTEGER));
    if (texture.resource.resType == CU_RESOURCE_TYPE_LINEAR) {
        texture.shape.Width = std::max<size_t>(texture.resource.res.linear.sizeInBytes / texture.unit_bytes(), 1);
    }
    return "";
}

// PTX that leaves the border's four channels in v0 to v3, or nothing if no fetch can meet the border.
static inline std::string border_fetch(const Texture& texture) {
    const CUaddress_mode* modes = texture.sampler.addressMode;
    const bool is_row = texture.is_layered() && !texture.shape.Height;
    const CUaddress_mode* end = modes + (texture.is_volume() ? 3 : is_row ? 1 : 2);
    const bool has_none = texture.resource.resType == CU_RESOURCE_TYPE_LINEAR || (texture.sampler.flags & SEAMLESS);
    if (has_none || std::find(modes, end, CU_TR_ADDRESS_MODE_BORDER) == end) return "";
    if (texture.is_cube()) {
        // No direction leaves the cube, but a gather at a corner has one texel that is off the face on both axes.
        const std::string rest = texture.is_layered() ? ".acube.v4.u32.f32 {a, b, c, d}, [object, {zero, at, at, at}];"
                                                      : ".cube.v4.u32.f32 {a, b, c, d}, [object, {at, at, at, at}];";
        std::string fetch = "mov.f32 at, 1.0;";
        for (int i = 0; i < 4; i++) fetch += std::string("tld4.") + "rgba"[i] + rest + "mov.u32 v" + "0123"[i] + ", c;";
        return fetch;
    }
    // tex1D has a second axis too, and only tex2D can leave the texture on it.
    const std::string shape = texture.is_volume() ? "3d" : is_row ? "a1d" : texture.is_layered() ? "a2d" : "2d";
    const std::string at = shape == "3d" ? "at, at, at, at" : is_row ? "zero, at" : shape == "a2d" ? "zero, at, at, at" : "at, at";
    return "mov.f32 at, -2.5; tex." + shape + ".v4.u32.f32 {v0, v1, v2, v3}, [object, {" + at + "}];";
}

// The driver reports every border colour as 0, so this fetches one from outside the texture. As a colour, what comes
// back stands for the same border texel under every type and read mode.
static inline std::string measure_border(CUtexObject object, Texture& texture) {
    const std::string fetch = border_fetch(texture);
    if (fetch.empty()) return "";
    const std::string kernel =
        ".version 6.0\n.target sm_50\n.address_size 64\n"
        ".visible .entry border(.param .u64 texture, .param .u64 out) {"
        ".reg .u64 object, address; .reg .f32 at; .reg .u32 v<4>, a, b, c, d, zero;"
        "ld.param.u64 object, [texture]; ld.param.u64 address, [out]; mov.u32 zero, 0;" +
        fetch + "st.v4.u32 [address], {v0, v1, v2, v3}; ret; }";
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    CUdeviceptr out = 0;
    void* arguments[] = {&object, &out};
    TEXELSCOPE_TRY("load a kernel", TEXELSCOPE_CALL(cuModuleLoadData, &module, kernel.c_str()));
    CUresult error = TEXELSCOPE_CALL(cuModuleGetFunction, &function, module, "border");
    if (!error) error = TEXELSCOPE_CALL(cuMemAlloc, &out, sizeof texture.sampler.borderColor);
    if (!error) error = TEXELSCOPE_CALL(cuLaunchKernel, function, 1u, 1u, 1u, 1u, 1u, 1u, 0u, nullptr, arguments, nullptr);
    if (!error) error = TEXELSCOPE_CALL(cuMemcpyDtoH, texture.sampler.borderColor, out, sizeof(float) * texture.shape.NumChannels);
    if (out) TEXELSCOPE_CALL(cuMemFree, out);
    TEXELSCOPE_CALL(cuModuleUnload, module);
    return error ? failure("fetch the border colour", error) : "";
}

static inline std::string describe(CUtexObject object, Texture& texture) {
    if (object == 0) return "the texture object is 0. Create it first, and check that call's result";
    std::string error = wait_for_device();
    if (error.empty()) error = find_texels(object, texture);
    if (!error.empty()) return error;
    TEXELSCOPE_TRY("describe the sampler", TEXELSCOPE_CALL(cuTexObjectGetTextureDesc, &texture.sampler, object));
    error = find_format(texture);
    if (!error.empty()) return error;
    // Without a view, asking fails or gives zeros.
    CUDA_RESOURCE_VIEW_DESC view = {};
    if (TEXELSCOPE_CALL(cuTexObjectGetResourceViewDesc, &view, object) == CUDA_SUCCESS && (view.width || view.format)) {
        const int own = 1 + 3 * static_cast<int>(texture.format - FORMATS) + static_cast<int>(texture.shape.NumChannels / 2);
        const bool is_own = !texture.format->packed_side && static_cast<int>(view.format) == own;
        const size_t layers = texture.is_layered() ? texture.shape.Depth / (texture.is_cube() ? 6 : 1) : 1;
        texture.is_reinterpreted = view.format != CU_RES_VIEW_FORMAT_NONE && !is_own;
        texture.is_partial = view.firstMipmapLevel || view.lastMipmapLevel + 1 < texture.levels.size() ||
                             view.firstLayer || view.lastLayer + 1 < layers;
    }
    return measure_border(object, texture);
}

static inline std::string header(const Texture& texture) {
    const CUDA_TEXTURE_DESC& sampler = texture.sampler;
    const CUDA_ARRAY3D_DESCRIPTOR& shape = texture.shape;
    const Stored first(texture, 0);
    const auto three = [](size_t x, size_t y, size_t z) {
        return std::to_string(x) + " " + std::to_string(y) + " " + std::to_string(z);
    };
    const size_t values = texture.format->packed_side ? texture.format->bytes : shape.NumChannels;
    const bool is_plain = texture.is_plain_volume();
    std::string text = std::string("NRRD0004\ntype: ") + (is_plain && texture.is_half() ? "float" : texture.format->nrrd_type);
    text += values > 1 ? "\ndimension: 4\nsizes: " + std::to_string(values) + " " : "\ndimension: 3\nsizes: ";
    text += three(first.width, first.height, first.depth);
    text += values > 1 ? "\nkinds: vector domain domain domain" : "\nkinds: domain domain domain";
    text += "\nendian: little\nencoding: raw\n";

    const auto key = [&text](const char* name, const std::string& value) {
        text += std::string("texelscope_") + name + ":=" + value + "\n";
    };
    const auto truth = [](bool value) { return value ? "true" : "false"; };
    const auto hex = [](const void* word) {
        unsigned bits;
        char digits[16];
        std::memcpy(&bits, word, 4);
        std::snprintf(digits, sizeof digits, "0x%08X", bits);
        return std::string(digits);
    };
    const auto address = [&sampler](int axis) {
        const char* names[] = {"wrap", "clamp", "mirror", "border"};
        return std::string(names[sampler.addressMode[axis] & 3]);
    };
    const float* border = sampler.borderColor;
    key("dump_version", is_plain ? "1" : "2");
    key("format", texture.format->name);
    if (is_plain) {
        key("dimensions", "3");
        key("mipmapped", "false");
    } else {
        const char* storages[] = {"array", "mipmapped", "linear", "pitched"};
        const bool is_pitched = texture.resource.resType == CU_RESOURCE_TYPE_PITCH2D;
        const std::string kind = texture.is_cube() ? "cube" : texture.is_volume() ? "3d" : shape.Height ? "2d" : "1d";
        key("kind", kind + (texture.is_layered() ? "-layered" : ""));
        key("storage", storages[texture.resource.resType & 3]);
        key("size", three(shape.Width, std::max<size_t>(shape.Height, 1), first.depth));
        key("channels", std::to_string(shape.NumChannels));
        key("levels", std::to_string(std::max<size_t>(texture.levels.size(), 1)));
        key("pitch", std::to_string(is_pitched ? texture.resource.res.pitch2D.pitchInBytes : 0));
        key("gather", truth((shape.Flags & CUDA_ARRAY3D_TEXTURE_GATHER) != 0));
        key("mip_filter", sampler.mipmapFilterMode == CU_TR_FILTER_MODE_LINEAR ? "linear" : "point");
        key("lod_bits", hex(&sampler.mipmapLevelBias) + " " + hex(&sampler.minMipmapLevelClamp) + " " + hex(&sampler.maxMipmapLevelClamp));
        key("partial_view", truth(texture.is_partial));
    }
    key("normalized", truth((sampler.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0));
    key("address", address(0) + " " + address(1) + " " + address(2));
    key("filter", sampler.filterMode == CU_TR_FILTER_MODE_LINEAR ? "linear" : "point");
    key("read", texture.normalizes ? "normalized-float" : "element");
    key("border_bits", hex(border) + " " + hex(border + 1) + " " + hex(border + 2) + " " + hex(border + 3));
    key("flags", hex(&sampler.flags));
    key("anisotropy", std::to_string(sampler.maxAnisotropy));
    key("reinterpreted", truth(texture.is_reinterpreted));
    return text + "\n";
}

// NRRD has no 16-bit float, so version 1 widens them. It goes by bits, so that a NaN keeps its payload.
static inline uint32_t widen_half(uint32_t half) {
    const uint32_t sign = (half & 0x8000) << 16;
    uint32_t fraction = half & 0x3FF;
    int exponent = (half >> 10) & 31;
    if (exponent == 31) return sign | 0x7F800000 | (fraction << 13);
    if (exponent == 0) {
        if (fraction == 0) return sign;
        for (exponent = 1; !(fraction & 0x400); exponent--) fraction <<= 1;
    }
    return sign | (static_cast<uint32_t>(exponent + 112) << 23) | ((fraction & 0x3FF) << 13);
}

static inline std::string write_failure() {
    return std::string(std::strerror(errno)) + ". Check the path, its permissions and the disk";
}

// A slice at a time, so that the host needs little memory.
static inline std::string write_level(const Texture& texture, size_t level, std::FILE* file) {
    const Stored size(texture, level);
    CUDA_MEMCPY3D copy = {};
    copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.srcArray = texture.levels[level];
    copy.WidthInBytes = copy.dstPitch = size.width * texture.unit_bytes();
    copy.Height = copy.dstHeight = size.height;
    copy.Depth = 1;
    std::vector<unsigned char> slice(copy.dstPitch * copy.Height);
    std::vector<uint32_t> widened(texture.is_half() && texture.is_plain_volume() ? slice.size() / 2 : 0);
    copy.dstMemoryType = CU_MEMORYTYPE_HOST;
    copy.dstHost = slice.data();
    for (; copy.srcZ < size.depth; copy.srcZ++) {
        TEXELSCOPE_TRY("copy from the array", TEXELSCOPE_CALL(cuMemcpy3D, &copy));
        for (size_t i = 0; i < widened.size(); i++) widened[i] = widen_half(slice[2 * i] + 256u * slice[2 * i + 1]);
        const size_t written = widened.empty() ? std::fwrite(slice.data(), slice.size(), 1, file)
                                               : std::fwrite(widened.data(), 4 * widened.size(), 1, file);
        if (written != 1) return write_failure();
    }
    return "";
}

// Rows lose their padding. Those that overlap under a short pitch are saved as they lie, and zeros fill the rest.
static inline std::string write_memory(const Texture& texture, std::FILE* file) {
    const Stored size(texture, 0);
    const bool is_pitched = texture.resource.resType == CU_RESOURCE_TYPE_PITCH2D;
    const CUdeviceptr start = is_pitched ? texture.resource.res.pitch2D.devPtr : texture.resource.res.linear.devPtr;
    const size_t row = size.width * texture.unit_bytes(), most = size_t(1) << 24;
    const size_t pitch = is_pitched ? texture.resource.res.pitch2D.pitchInBytes : row;
    const size_t step = (std::max)(pitch, row), end = (size.height - 1) * pitch + row;
    std::vector<unsigned char> piece;
    for (size_t y = 0; y < size.height; y++) {
        for (size_t done = 0; done < row; done += piece.size()) {
            piece.assign((std::min)(row - done, most), 0);
            const size_t from = y * step + done, count = from < end ? (std::min)(piece.size(), end - from) : 0;
            if (count) TEXELSCOPE_TRY("copy from the memory", TEXELSCOPE_CALL(cuMemcpyDtoH, piece.data(), start + from, count));
            if (std::fwrite(piece.data(), piece.size(), 1, file) != 1) return write_failure();
        }
    }
    return "";
}

static inline std::string write(const Texture& texture, std::FILE* file) {
    if (std::fputs(header(texture).c_str(), file) < 0) return write_failure();
    std::string error = texture.levels.empty() ? write_memory(texture, file) : "";
    for (size_t level = 0; level < texture.levels.size() && error.empty(); level++) error = write_level(texture, level, file);
    return error;
}

static inline std::string dump(CUtexObject object, const char* path) {
    Texture texture = {};
    std::string error = describe(object, texture);
    if (!error.empty()) return error;
    std::FILE* file = std::fopen(path, "wb");
    if (!file) return write_failure();
    error = write(texture, file);
    if (std::fclose(file) != 0 && error.empty()) error = write_failure();
    return error;
}

#undef TEXELSCOPE_CALL
#undef TEXELSCOPE_TRY

}  // namespace texelscope_detail

// `texture` is a cudaTextureObject_t or a CUtexObject, which are one type.
static inline bool texelscope_dump(unsigned long long texture, const char* path) {
    const std::string error = path ? texelscope_detail::dump(texture, path) : "the path is null. Name a file";
    if (!error.empty()) std::fprintf(stderr, "texelscope_dump: %s: %s\n", path ? path : "", error.c_str());
    return error.empty();
}

#endif
