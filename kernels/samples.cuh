// Which samples a thread makes, and where an affine map puts them.

#pragma once

typedef unsigned long long Offset;

__device__ __forceinline__ Offset offset_of(uint3 size, unsigned x, unsigned y, unsigned z) {
    return ((Offset)z * size.y + y) * size.x + x;
}

// The first of the samples that this block of threads makes. Launches are one-dimensional, since the other two
// dimensions of a grid stop at 65535.
__device__ __forceinline__ uint3 block_corner(uint3 size, unsigned width, unsigned height, unsigned depth) {
    const unsigned across = (size.x + width - 1) / width, down = (size.y + height - 1) / height;
    const unsigned row = blockIdx.x / across;
    return make_uint3(blockIdx.x % across * width, row % down * height, row / down * depth);
}

// `AffineBlock` in grid/lattice.rs, with the same order of additions.
struct Affine {
    double rows[3][4];
    double start[3];

    __device__ __forceinline__ double at(int axis, unsigned x, unsigned y, unsigned z) const {
        return in_plane(axis, x, y, start[2] + z);
    }

    // `plane` counts from the whole output's first.
    __device__ __forceinline__ double in_plane(int axis, unsigned x, unsigned y, double plane) const {
        const double* row = rows[axis];
        return (row[0] * (start[0] + x) + row[1] * (start[1] + y)) + (row[2] * plane + row[3]);
    }
};
