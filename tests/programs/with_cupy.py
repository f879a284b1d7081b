"""A CuPy kernel of 1,200 fetches, and `affine_transform` through a texture. Both are correct."""

import zlib

import cupy
import cupyx.scipy.ndimage
from cupy.cuda import runtime, texture

SOURCE = r"""
extern "C" __global__ void double_size(cudaTextureObject_t t, float* out) {
    out[blockIdx.x * 40 + threadIdx.x] = tex2D<float>(t, (threadIdx.x + 0.5f) / 2, (blockIdx.x + 0.5f) / 2);
}
"""

image = cupy.sin(cupy.arange(300, dtype=cupy.float32)).reshape(15, 20)
array = texture.CUDAarray(texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat), 20, 15)
array.copy_from(image)
resource = texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array)
sampler = texture.TextureDescriptor((runtime.cudaAddressModeClamp,) * 2, runtime.cudaFilterModeLinear)
handle, doubled = texture.TextureObject(resource, sampler), cupy.empty((30, 40), cupy.float32)
cupy.RawKernel(SOURCE, "double_size", options=("-lineinfo",))((30,), (40,), (handle, doubled))
print(zlib.crc32(doubled.get().tobytes()))

volume = cupy.cos(cupy.arange(720, dtype=cupy.float32)).reshape(8, 9, 10)
turn = cupy.array([[0.9, 0.1, 0, 0.3], [-0.1, 0.9, 0, 0], [0, 0, 1.1, -1], [0, 0, 0, 1]], cupy.float32)
for matrix, order in [(turn, 1), (turn, 0), (cupy.eye(4, dtype=cupy.float32), 1), (cupy.eye(4, dtype=cupy.float32), 0)]:
    moved = cupyx.scipy.ndimage.affine_transform(volume, matrix, order=order, texture_memory=True)
    print(zlib.crc32(moved.get().tobytes()))
