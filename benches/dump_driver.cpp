// Makes a texture with the driver API alone, fetches from it and dumps it, for check_generated_code.py.
// Arguments: KIND FORMAT CHANNELS WIDTH HEIGHT DEPTH FLAGS FILTER ADDRESS_X ADDRESS_Y ADDRESS_Z ANISOTROPY, with the
// driver's numbers. It reads texels.bin and points.bin, and writes fetched.bin and dump.nrrd.

#include <cuda.h>

#include <cstdlib>
#include <fstream>
#include <iterator>

#include "texelscope_dump.h"

#define CHECK(call)                                                  \
    if (const CUresult error = (call)) {                             \
        std::fprintf(stderr, "%s: error %d\n", #call, (int)error);   \
        return 2;                                                    \
    }

static std::string kernel(bool is_3d) {
    const std::string fetch = is_3d ? "tex.3d.v4.u32.f32 {v0, v1, v2, v3}, [object, {x, y, z, z}];"
                                    : "tex.2d.v4.u32.f32 {v0, v1, v2, v3}, [object, {x, y}];";
    // Each block replaces one point of four floats with its result.
    return ".version 6.0\n.target sm_50\n.address_size 64\n"
           ".visible .entry fetch(.param .u64 texture, .param .u64 points) {"
           ".reg .u64 object, at; .reg .f32 x, y, z, w; .reg .u32 block, v<4>;"
           "ld.param.u64 object, [texture]; ld.param.u64 at, [points];"
           "mov.u32 block, %ctaid.x; mad.wide.u32 at, block, 16, at; ld.v4.f32 {x, y, z, w}, [at];" +
           fetch + "st.v4.u32 [at], {v0, v1, v2, v3}; ret; }";
}

static std::string read_file(const char* path) {
    std::ifstream file(path, std::ios::binary);
    return std::string(std::istreambuf_iterator<char>(file), {});
}

int main(int count, char** arguments) {
    if (count != 13) return 2;
    const std::string kind = arguments[1], texels = read_file("texels.bin");
    const auto number = [arguments](int i) { return (unsigned)std::atoi(arguments[i]); };
    CUcontext context;
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));

    const unsigned array_flags = kind == "layered" ? CUDA_ARRAY3D_LAYERED : 0;
    const CUDA_ARRAY3D_DESCRIPTOR shape = {number(4), number(5), number(6), (CUarray_format)number(2), number(3), array_flags};
    CUDA_MEMCPY3D copy = {};
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = texels.data();
    copy.Height = copy.srcHeight = copy.dstHeight = shape.Height ? shape.Height : 1;
    copy.Depth = shape.Depth ? shape.Depth : 1;
    copy.WidthInBytes = copy.srcPitch = texels.size() / copy.Height / copy.Depth;
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    CUDA_RESOURCE_DESC resource = {};
    if (kind == "pitched" || kind == "linear") {
        copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
        CHECK(cuMemAllocPitch(&copy.dstDevice, &copy.dstPitch, copy.WidthInBytes, copy.Height, 16));
        resource.resType = kind == "linear" ? CU_RESOURCE_TYPE_LINEAR : CU_RESOURCE_TYPE_PITCH2D;
        if (kind == "linear") resource.res.linear = {copy.dstDevice, shape.Format, shape.NumChannels, copy.WidthInBytes};
        else resource.res.pitch2D = {copy.dstDevice, shape.Format, shape.NumChannels, shape.Width, shape.Height, copy.dstPitch};
    } else if (kind == "mipmapped") {
        resource.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
        CHECK(cuMipmappedArrayCreate(&resource.res.mipmap.hMipmappedArray, &shape, 2));
        CHECK(cuMipmappedArrayGetLevel(&copy.dstArray, resource.res.mipmap.hMipmappedArray, 0));
    } else {
        CHECK(cuArray3DCreate(&copy.dstArray, &shape));
        resource.res.array.hArray = copy.dstArray;
    }
    CHECK(cuMemcpy3D(&copy));

    CUDA_TEXTURE_DESC sampler = {};
    sampler.flags = number(7);
    sampler.filterMode = (CUfilter_mode)number(8);
    for (int axis = 0; axis < 3; axis++) sampler.addressMode[axis] = (CUaddress_mode)number(9 + axis);
    sampler.maxAnisotropy = number(12);
    for (int channel = 0; channel < 4; channel++) sampler.borderColor[channel] = 0.3f * channel - 0.2f;
    CUDA_RESOURCE_VIEW_DESC view = {};
    view.format = CU_RES_VIEW_FORMAT_FLOAT_1X32;
    view.width = shape.Width, view.height = shape.Height, view.depth = shape.Depth;
    CUtexObject texture;
    CHECK(cuTexObjectCreate(&texture, &resource, &sampler, kind == "float-view" ? &view : nullptr));
    if (!texelscope_dump(texture, "dump.nrrd")) return 1;

    std::string points = read_file("points.bin");
    CUmodule module;
    CUfunction function;
    CUdeviceptr memory;
    void* parameters[] = {&texture, &memory};
    CHECK(cuModuleLoadData(&module, kernel(shape.Depth > 0).c_str()));
    CHECK(cuModuleGetFunction(&function, module, "fetch"));
    CHECK(cuMemAlloc(&memory, points.size()));
    CHECK(cuMemcpyHtoD(memory, points.data(), points.size()));
    CHECK(cuLaunchKernel(function, points.size() / 16, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr));
    CHECK(cuMemcpyDtoH(&points[0], memory, points.size()));
    std::ofstream("fetched.bin", std::ios::binary) << points;
}
