// The driver API, with PTX that is loaded as text and through the linker. It forgets CU_TRSF_READ_AS_INTEGER.
#include <cuda.h>

#include <cstdio>
#include <initializer_list>

const char* PTX = R"(
.version 6.0
.target sm_52
.address_size 64
.visible .entry dither(.param .u64 texture, .param .u64 out) {
    .reg .b64 t, p; .reg .b32 i, r, g, b, a; .reg .f32 u;
    ld.param.u64 t, [texture]; ld.param.u64 p, [out];
    mov.u32 i, %tid.x; cvt.rn.f32.u32 u, i; fma.rn.f32 u, u, 0.25, 0.125;
    tex.2d.v4.u32.f32 {r, g, b, a}, [t, {u, 0.125}];
    mad.wide.u32 p, i, 4, p; st.u32 [p], r;
    ret;
})";

int main() {
    CUcontext context;
    cuInit(0), cuDevicePrimaryCtxRetain(&context, 0), cuCtxSetCurrent(context);
    unsigned char values[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    CUDA_ARRAY_DESCRIPTOR shape = {4, 4, CU_AD_FORMAT_UNSIGNED_INT8, 1};
    CUDA_RESOURCE_DESC resource = {};
    cuArrayCreate(&resource.res.array.hArray, &shape);
    CUDA_MEMCPY2D copy = {};
    copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = values, copy.srcPitch = copy.WidthInBytes = copy.Height = 4;
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstArray = resource.res.array.hArray;
    cuMemcpy2D(&copy);
    CUDA_TEXTURE_DESC sampler = {};
    sampler.flags = CU_TRSF_NORMALIZED_COORDINATES;
    CUtexObject texture;
    CUdeviceptr out;
    cuTexObjectCreate(&texture, &resource, &sampler, nullptr), cuMemAlloc(&out, 16);

    CUlinkState link;
    void* linked;
    size_t length;
    cuLinkCreate(0, nullptr, nullptr, &link);
    cuLinkAddData(link, CU_JIT_INPUT_PTX, (void*)PTX, __builtin_strlen(PTX) + 1, "dither", 0, nullptr, nullptr);
    cuLinkComplete(link, &linked, &length);
    for (const void* image : {(const void*)PTX, (const void*)linked}) {
        CUmodule module;
        CUfunction kernel;
        void* arguments[] = {&texture, &out};
        unsigned results[4];
        cuModuleLoadData(&module, image), cuModuleGetFunction(&kernel, module, "dither");
        cuLaunchKernel(kernel, 1, 1, 1, 4, 1, 1, 0, nullptr, arguments, nullptr);
        cuMemcpyDtoH(results, out, 16), cuModuleUnload(module);
        printf("%u %u %u %u\n", results[0] & 255, results[1] & 255, results[2] & 255, results[3] & 255);
    }
}
