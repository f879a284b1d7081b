// A function in another unit, for `ways.cu` under -rdc=true.
__device__ float fetch_elsewhere(cudaTextureObject_t t, float x) { return tex1D<float>(t, x); }
