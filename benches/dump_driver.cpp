// Makes a texture with the driver API alone, fetches from it and dumps it, for check_generated_code.py.
// Its arguments are NAME=VALUE, with the driver's numbers. It reads level0.bin and so on, and requests.bin, and writes
// fetched.bin and dump.nrrd.

#include <cuda.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>

#include "texelscope_dump.h"

#define CHECK(call)                                                  \
    if (const CUresult error = (call)) {                             \
        std::fprintf(stderr, "%s: error %d\n", #call, (int)error);   \
        return 2;                                                    \
    }

// Each thread replaces the start of one request of twelve words with its result.
static std::string kernel(const std::string& fetch) {
    return ".version 6.0\n.target sm_50\n.address_size 64\n"
           ".visible .entry fetch(.param .u64 texture, .param .u64 requests) {"
           ".reg .u64 object, at; .reg .f32 x, y, z, lod, dx<4>, dy<4>; .reg .u32 block, thread, v<4>; .reg .s32 whole;"
           "ld.param.u64 object, [texture]; ld.param.u64 at, [requests];"
           "mov.u32 block, %ctaid.x; mov.u32 thread, %tid.x; mad.lo.u32 thread, block, 4, thread;"
           "mad.wide.u32 at, thread, 48, at; ld.v4.f32 {x, y, z, lod}, [at]; ld.s32 whole, [at + 28];"
           "ld.v4.f32 {dx0, dx1, dx2, dx3}, [at + 16]; ld.v4.f32 {dy0, dy1, dy2, dy3}, [at + 32];" +
           fetch + "; st.v4.u32 [at], {v0, v1, v2, v3}; ret; }";
}

static std::string read_file(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    return std::string(std::istreambuf_iterator<char>(file), {});
}

int main(int count, char** arguments) {
    std::map<std::string, std::string> given;
    for (int i = 1; i < count; i++) {
        const std::string argument = arguments[i];
        given[argument.substr(0, argument.find('='))] = argument.substr(argument.find('=') + 1);
    }
    const auto real = [&given](const std::string& name) { return (float)std::atof(given[name].c_str()); };
    const auto number = [&given](const std::string& name) { return (unsigned)std::atoi(given[name].c_str()); };
    const std::string storage = given["storage"];
    CUcontext context;
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));

    const CUDA_ARRAY3D_DESCRIPTOR shape = {number("width"),  number("height"),     number("depth"), (CUarray_format)number("format"),
                                           number("channels"), number("array_flags")};
    CUDA_RESOURCE_DESC resource = {};
    if (storage == "pitched" || storage == "linear") {
        // The file has the memory as it lies, with any padding.
        const std::string bytes = read_file("level0.bin");
        CUdeviceptr memory;
        CHECK(cuMemAlloc(&memory, bytes.size()));
        CHECK(cuMemcpyHtoD(memory, bytes.data(), bytes.size()));
        resource.resType = storage == "linear" ? CU_RESOURCE_TYPE_LINEAR : CU_RESOURCE_TYPE_PITCH2D;
        if (storage == "linear") resource.res.linear = {memory, shape.Format, shape.NumChannels, bytes.size()};
        else resource.res.pitch2D = {memory, shape.Format, shape.NumChannels, shape.Width, shape.Height, number("pitch")};
    } else if (storage == "mipmapped") {
        resource.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
        CHECK(cuMipmappedArrayCreate(&resource.res.mipmap.hMipmappedArray, &shape, number("levels")));
    } else {
        CHECK(cuArray3DCreate(&resource.res.array.hArray, &shape));
    }
    for (unsigned level = 0; level < number("levels") && (storage == "array" || storage == "mipmapped"); level++) {
        const std::string name = std::to_string(level), texels = read_file("level" + name + ".bin");
        CUDA_MEMCPY3D copy = {};
        copy.srcMemoryType = CU_MEMORYTYPE_HOST;
        copy.srcHost = texels.data();
        copy.Height = copy.srcHeight = number("rows" + name);
        copy.Depth = number("slices" + name);
        copy.WidthInBytes = copy.srcPitch = texels.size() / copy.Height / copy.Depth;
        copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
        copy.dstArray = resource.res.array.hArray;
        if (storage == "mipmapped") CHECK(cuMipmappedArrayGetLevel(&copy.dstArray, resource.res.mipmap.hMipmappedArray, level));
        CHECK(cuMemcpy3D(&copy));
    }

    CUDA_TEXTURE_DESC sampler = {};
    sampler.flags = number("flags");
    sampler.filterMode = (CUfilter_mode)number("filter");
    sampler.mipmapFilterMode = (CUfilter_mode)number("mip_filter");
    for (int axis = 0; axis < 3; axis++) sampler.addressMode[axis] = (CUaddress_mode)number("address" + std::to_string(axis));
    sampler.maxAnisotropy = number("anisotropy");
    sampler.mipmapLevelBias = real("lod0"), sampler.minMipmapLevelClamp = real("lod1"), sampler.maxMipmapLevelClamp = real("lod2");
    for (int channel = 0; channel < 4; channel++) sampler.borderColor[channel] = 0.93f - 0.37f * channel;
    CUDA_RESOURCE_VIEW_DESC view = {};
    view.format = CU_RES_VIEW_FORMAT_FLOAT_1X32;
    view.width = shape.Width, view.height = shape.Height, view.depth = shape.Depth;
    CUtexObject texture;
    CHECK(cuTexObjectCreate(&texture, &resource, &sampler, number("view") ? &view : nullptr));
    if (!texelscope_dump(texture, "dump.nrrd")) return 1;

    std::string requests = read_file("requests.bin");
    CUmodule module;
    CUfunction function;
    CUdeviceptr memory;
    void* parameters[] = {&texture, &memory};
    CHECK(cuModuleLoadData(&module, kernel(given["fetch"]).c_str()));
    CHECK(cuModuleGetFunction(&function, module, "fetch"));
    CHECK(cuMemAlloc(&memory, requests.size()));
    CHECK(cuMemcpyHtoD(memory, requests.data(), requests.size()));
    CHECK(cuLaunchKernel(function, requests.size() / 48 / 4, 1, 1, 4, 1, 1, 0, nullptr, parameters, nullptr));
    CHECK(cuMemcpyDtoH(&requests[0], memory, requests.size()));
    std::ofstream("fetched.bin", std::ios::binary) << requests;
}
