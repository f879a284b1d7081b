// Regrids a temperature field to a finer grid, with three mistakes. `regrid.capture` is a recording of it.
#include <cmath>
#include <cstdio>
#include <vector>

const int LONGITUDES = 72, LATITUDES = 36, WIDTH = 144, HEIGHT = 72;

// The texture is normalized, and these coordinates count texels.
__global__ void refine(cudaTextureObject_t field, float* out) {
    int i = threadIdx.x, j = blockIdx.x;
    float x = (i + 0.5f) * LONGITUDES / WIDTH, y = (j + 0.5f) * LATITUDES / HEIGHT;
    out[j * WIDTH + i] = tex2D<float>(field, x, y);
}

// The centre of texel i is at (i + 0.5) / n.
__global__ void anomaly(cudaTextureObject_t field, float mean, float* out) {
    int i = threadIdx.x, j = blockIdx.x;
    float u = i / (LONGITUDES - 1.0f), v = j / (LATITUDES - 1.0f);
    out[j * LONGITUDES + i] = tex2D<float>(field, u, v) - mean;
}

// This one is right. It follows each parcel back along a wavy wind, and some come from beyond the edge.
__global__ void advect(cudaTextureObject_t field, float* out) {
    float u = (threadIdx.x + 0.5f) / LONGITUDES, v = (blockIdx.x + 0.5f) / LATITUDES;
    float east = 0.09f * sinf(3.14159f * v), north = 0.06f * sinf(12.566f * u);
    out[blockIdx.x * LONGITUDES + threadIdx.x] = tex2D<float>(field, u - east, v - north);
}

int main() {
    std::vector<float> kelvin(LONGITUDES * LATITUDES);
    for (int j = 0; j < LATITUDES; j++)
        for (int i = 0; i < LONGITUDES; i++) {
            float longitude = 6.2832f * (i + 0.5f) / LONGITUDES, colatitude = 3.1416f * (j + 0.5f) / LATITUDES;
            float waves = sinf(3 * longitude + 4 * colatitude) + 0.5f * cosf(5 * longitude - 7 * colatitude);
            kelvin[j * LONGITUDES + i] = 245 + sinf(colatitude) * (50 + 9 * waves);
        }

    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaArray_t array, spare;
    cudaMallocArray(&array, &format, LONGITUDES, LATITUDES);
    cudaMallocArray(&spare, &format, LONGITUDES, LATITUDES);
    size_t row = LONGITUDES * sizeof(float);
    cudaMemcpy2DToArray(array, 0, 0, kelvin.data(), row, row, LATITUDES, cudaMemcpyHostToDevice);
    // The pitch counts bytes, and nothing looks at the error.
    cudaMemcpy2DToArray(spare, 0, 0, kelvin.data(), LONGITUDES, row, LATITUDES, cudaMemcpyHostToDevice);

    cudaResourceDesc resource = {};
    resource.res.array.array = array;
    cudaTextureDesc sampler = {};
    sampler.addressMode[0] = sampler.addressMode[1] = cudaAddressModeClamp;
    sampler.filterMode = cudaFilterModeLinear;
    sampler.normalizedCoords = 1;
    cudaTextureObject_t field;
    cudaCreateTextureObject(&field, &resource, &sampler, nullptr);

    float *out, middle;
    cudaMalloc(&out, WIDTH * HEIGHT * sizeof(float));
    refine<<<HEIGHT, WIDTH>>>(field, out);
    cudaMemcpy(&middle, out + HEIGHT / 2 * WIDTH, sizeof middle, cudaMemcpyDeviceToHost);
    printf("At the equator it is %.1f K.\n", middle);
    anomaly<<<LATITUDES, LONGITUDES>>>(field, 280, out);
    advect<<<LATITUDES, LONGITUDES>>>(field, out);
    cudaDeviceSynchronize();
}
