// Saves what a CUDA texture really holds, with its real sampler settings, as a NRRD file that Texelscope opens.
//
//     #include "texelscope_dump.h"          // after cuda_runtime.h or cuda.h
//     texelscope_dump(texture, "mine.nrrd");
//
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
    CUarray_format format;
    const char *name, *nrrd_type;
    size_t bytes;
    bool can_normalize;
};

// In the order of CUresourceViewFormat. NRRD has no 16-bit float, so those are widened, which loses nothing.
static const Format FORMATS[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, "u8", "uint8", 1, true},     {CU_AD_FORMAT_SIGNED_INT8, "i8", "int8", 1, true},
    {CU_AD_FORMAT_UNSIGNED_INT16, "u16", "uint16", 2, true},  {CU_AD_FORMAT_SIGNED_INT16, "i16", "int16", 2, true},
    {CU_AD_FORMAT_UNSIGNED_INT32, "u32", "uint32", 4, false}, {CU_AD_FORMAT_SIGNED_INT32, "i32", "int32", 4, false},
    {CU_AD_FORMAT_HALF, "f16", "float", 2, false},            {CU_AD_FORMAT_FLOAT, "f32", "float", 4, false},
};

struct Texture {
    CUDA_TEXTURE_DESC sampler;
    CUDA_ARRAY3D_DESCRIPTOR shape;  // The depth is 0 in two dimensions.
    CUDA_MEMCPY3D copy;             // Only its source is filled in.
    const Format* format;
    bool is_mipmapped, is_reinterpreted;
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
    CUDA_RESOURCE_DESC resource = {};
    TEXELSCOPE_TRY("describe the texture", TEXELSCOPE_CALL(cuTexObjectGetResourceDesc, &resource, object));
    if (resource.resType == CU_RESOURCE_TYPE_PITCH2D) {
        texture.shape.Width = resource.res.pitch2D.width;
        texture.shape.Height = resource.res.pitch2D.height;
        texture.shape.Format = resource.res.pitch2D.format;
        texture.shape.NumChannels = resource.res.pitch2D.numChannels;
        texture.copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
        texture.copy.srcDevice = resource.res.pitch2D.devPtr;
        texture.copy.srcPitch = resource.res.pitch2D.pitchInBytes;
        texture.copy.srcHeight = resource.res.pitch2D.height;
        return "";
    }
    CUarray array = resource.res.array.hArray;
    texture.is_mipmapped = resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
    if (texture.is_mipmapped) {
        const CUmipmappedArray levels = resource.res.mipmap.hMipmappedArray;
        TEXELSCOPE_TRY("find level 0", TEXELSCOPE_CALL(cuMipmappedArrayGetLevel, &array, levels, 0u));
    } else if (resource.resType != CU_RESOURCE_TYPE_ARRAY) {
        return "the texture is over linear memory, which has no sampler. Save the memory itself, and open it with --raw";
    }
    TEXELSCOPE_TRY("describe the array", TEXELSCOPE_CALL(cuArray3DGetDescriptor, &texture.shape, array));
    if (texture.shape.Height == 0 || (texture.shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP))) {
        return "1D, layered and cubemap arrays are not supported. Use a 2D or 3D array";
    }
    texture.copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
    texture.copy.srcArray = array;
    return "";
}

// The driver reports every border colour as 0, so this fetches one from outside the texture. As a colour, what comes
// back stands for the same border texel under every type and read mode.
static inline std::string measure_border(CUtexObject object, Texture& texture) {
    const CUaddress_mode* modes = texture.sampler.addressMode;
    const CUaddress_mode* end = modes + (texture.shape.Depth ? 3 : 2);
    if (std::find(modes, end, CU_TR_ADDRESS_MODE_BORDER) == end) return "";
    const std::string kernel =
        std::string(".version 6.0\n.target sm_50\n.address_size 64\n"
                    ".visible .entry border(.param .u64 texture, .param .u64 out) {"
                    ".reg .u64 object, address; .reg .f32 at; .reg .u32 v<4>;"
                    "ld.param.u64 object, [texture]; ld.param.u64 address, [out]; mov.f32 at, -2.5;") +
        (texture.shape.Depth ? "tex.3d.v4.u32.f32 {v0, v1, v2, v3}, [object, {at, at, at, at}];"
                             : "tex.2d.v4.u32.f32 {v0, v1, v2, v3}, [object, {at, at}];") +
        "st.v4.u32 [address], {v0, v1, v2, v3}; ret; }";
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
    for (const Format& format : FORMATS) {
        if (format.format == texture.shape.Format) texture.format = &format;
    }
    if (!texture.format) {
        return "the array's format (CUarray_format " + std::to_string(static_cast<int>(texture.shape.Format)) +
               ") is not supported. Use plain 8-, 16- or 32-bit integers, or 16- or 32-bit floats";
    }
    TEXELSCOPE_TRY("describe the sampler", TEXELSCOPE_CALL(cuTexObjectGetTextureDesc, &texture.sampler, object));
    // Asking fails if the texture has no view.
    CUDA_RESOURCE_VIEW_DESC view = {};
    if (TEXELSCOPE_CALL(cuTexObjectGetResourceViewDesc, &view, object) == CUDA_SUCCESS) {
        const int own = 1 + 3 * static_cast<int>(texture.format - FORMATS) + static_cast<int>(texture.shape.NumChannels / 2);
        texture.is_reinterpreted = view.format != CU_RES_VIEW_FORMAT_NONE && static_cast<int>(view.format) != own;
    }
    return measure_border(object, texture);
}

static inline std::string header(const Texture& texture) {
    const CUDA_TEXTURE_DESC& sampler = texture.sampler;
    const CUDA_ARRAY3D_DESCRIPTOR& shape = texture.shape;
    const bool has_channels = shape.NumChannels > 1;
    std::string text = std::string("NRRD0004\ntype: ") + texture.format->nrrd_type;
    text += has_channels ? "\ndimension: 4\nsizes: " + std::to_string(shape.NumChannels) + " " : "\ndimension: 3\nsizes: ";
    text += std::to_string(shape.Width) + " " + std::to_string(shape.Height) + " " + std::to_string(shape.Depth ? shape.Depth : 1);
    text += has_channels ? "\nkinds: vector domain domain domain" : "\nkinds: domain domain domain";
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
    // The driver normalizes 8- and 16-bit integers unless it is told not to, and never anything else.
    const bool normalizes = texture.format->can_normalize && !(sampler.flags & CU_TRSF_READ_AS_INTEGER);
    key("dump_version", "1");
    key("format", texture.format->name);
    key("dimensions", shape.Depth ? "3" : "2");
    key("normalized", truth((sampler.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0));
    key("address", address(0) + " " + address(1) + " " + address(2));
    key("filter", sampler.filterMode == CU_TR_FILTER_MODE_LINEAR ? "linear" : "point");
    key("read", normalizes ? "normalized-float" : "element");
    key("border_bits", hex(border) + " " + hex(border + 1) + " " + hex(border + 2) + " " + hex(border + 3));
    key("flags", hex(&sampler.flags));
    key("anisotropy", std::to_string(sampler.maxAnisotropy));
    key("mipmapped", truth(texture.is_mipmapped));
    key("reinterpreted", truth(texture.is_reinterpreted));
    return text + "\n";
}

// By bits, so that a NaN keeps its payload.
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
static inline std::string write(const Texture& texture, std::FILE* file) {
    if (std::fputs(header(texture).c_str(), file) < 0) return write_failure();
    CUDA_MEMCPY3D copy = texture.copy;
    copy.WidthInBytes = copy.dstPitch = texture.shape.Width * texture.shape.NumChannels * texture.format->bytes;
    copy.Height = copy.dstHeight = texture.shape.Height;
    copy.Depth = 1;
    std::vector<unsigned char> slice(copy.dstPitch * copy.Height);
    std::vector<uint32_t> widened(texture.format->format == CU_AD_FORMAT_HALF ? slice.size() / 2 : 0);
    copy.dstMemoryType = CU_MEMORYTYPE_HOST;
    copy.dstHost = slice.data();
    do {
        TEXELSCOPE_TRY("copy from the array", TEXELSCOPE_CALL(cuMemcpy3D, &copy));
        for (size_t i = 0; i < widened.size(); i++) widened[i] = widen_half(slice[2 * i] + 256u * slice[2 * i + 1]);
        const size_t written = widened.empty() ? std::fwrite(slice.data(), slice.size(), 1, file)
                                               : std::fwrite(widened.data(), 4 * widened.size(), 1, file);
        if (written != 1) return write_failure();
    } while (++copy.srcZ < texture.shape.Depth);
    return "";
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
