// Programs that launch and end in different ways, chosen by the first argument. `sweep` makes 256 fetches.
#include <cooperative_groups.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string>
#include <thread>

#include "common.cuh"

#ifdef __CUDACC_RDC__
__device__ float fetch_elsewhere(Texture t, float x);
#else
#define fetch_elsewhere tex1D<float>
#endif

__constant__ float scale;
__managed__ int calls;

__global__ void sweep(Texture t, float* out) { out[X] = scale * fetch_elsewhere(t, X / 4.0f + 0.6f); }
__global__ void wait_for_host(Texture t, volatile int* flag, float* out) {
    while (!*flag) {}
    out[X] = tex1D<float>(t, X / 4.0f + 0.6f);
}
__global__ void together(Texture t, float* out) {
    float value = tex1D<float>(t, X / 16.0f + 0.6f);
    cooperative_groups::this_grid().sync();
    if (blockIdx.x == 0 && X < 256) out[X] = value;
    if (blockIdx.x == 0 && X == 0) printf("call %d\n", ++calls);
}
__global__ void whole_grid(Texture t, float* out) {
    float value = tex2D<float>(t, blockIdx.x * 256 + X + 0.5f, blockIdx.y + 0.5f);
    if (value < 0) *out = value;
}
__global__ void rescale(float* values) { values[blockIdx.x * 256 + X] = values[blockIdx.x * 256 + X] * 1.0001f + 1; }
__global__ void read_rescaled(Texture t, float* out) { out[X] = tex1Dfetch<float>(t, X * 1024); }

Texture row() { return texture_of(array_of(ramp(80), 80), sampler(LINEAR)); }

int main(int count, char** words) {
    std::string way = count > 1 ? words[1] : "once";
    if (way == "child" && fork() == 0) execl(words[0], words[0], "once", nullptr);
    float two = 2, *out = output();
    cudaMemcpyToSymbol(scale, &two, 4);
    Texture texture = row();
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    if (way == "threads") {
        std::vector<std::thread> threads;
        for (int thread = 0; thread < 4; thread++)
            threads.emplace_back([=] {
                cudaStream_t own = 0;
                if (thread % 2) cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
                Texture mine = row();
                for (int launch = 0; launch < 100; launch++) sweep<<<1, 256, 0, own>>>(mine, out);
                cudaStreamSynchronize(own);
                cudaDestroyTextureObject(mine);
            });
        for (std::thread& thread : threads) thread.join();
    } else if (way == "graph") {
        cudaGraph_t graph;
        cudaGraphExec_t ready;
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        for (int node = 0; node < 2; node++) sweep<<<1, 256, 0, stream>>>(texture, out);
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiateWithFlags(&ready, graph, 0);
        for (int launch = 0; launch < 5; launch++) cudaGraphLaunch(ready, stream);
    } else if (way == "nodes") {
        cudaGraph_t graph;
        cudaGraphNode_t node;
        cudaGraphExec_t ready;
        void* arguments[] = {&texture, &out};
        cudaKernelNodeParams kernel = {(void*)sweep, dim3(1), dim3(256), 0, arguments, nullptr};
        cudaGraphCreate(&graph, 0), cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel);
        cudaGraphInstantiateWithFlags(&ready, graph, 0);
        for (int launch = 0; launch < 200; launch++) cudaGraphLaunch(ready, stream);
    } else if (way == "cooperative") {
        int processors;
        cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
        void* arguments[] = {&texture, &out};
        calls = 41;
        cudaLaunchCooperativeKernel((void*)together, 2 * processors, 1024, arguments);
    } else if (way == "fault") {
        sweep<<<1, 256>>>(texture, out), sweep<<<1, 256>>>(texture, nullptr);
    } else if (way == "counted") {
        for (int launch = 0; launch < 200; launch++) sweep<<<1, 256>>>(texture, out);
    } else if (way == "waiting") {
        int* flag;
        cudaMallocHost(&flag, 4);
        *flag = 0;
        wait_for_host<<<1, 256>>>(texture, flag, out);
        *(volatile int*)flag = 1;
    } else if (way == "grid") {
        whole_grid<<<dim3(16, 4100), 256>>>(texture_of(array_of(std::vector<float>(4096 * 4096), 4096, 4096), sampler(POINT)), out);
    } else if (way == "many") {
        float* values;
        cudaMalloc(&values, 1 << 20);
        cudaMemcpy(values, ramp(1 << 18).data(), 1 << 20, cudaMemcpyHostToDevice);
        Texture changing = texture_of(linear(values, 1 << 20), sampler(POINT));
        for (int launch = 0; launch < 100000; launch++) rescale<<<1024, 256>>>(values), read_rescaled<<<1, 256>>>(changing, out);
    } else if (way == "reset") {
        for (int launch = 0; launch < 200; launch++) sweep<<<1, 256>>>(texture, out);
        cudaDeviceReset();
        cudaMalloc(&out, 1024);
        sweep<<<1, 256>>>(row(), out);
        return cudaDeviceSynchronize();
    } else {
        sweep<<<1, 256>>>(texture, out);
    }
    cudaDeviceSynchronize();
    wait(nullptr);
    show(way == "child" ? "once" : way.c_str(), 256);
    fflush(stdout);
    if (way == "crash") abort();
    if (way == "hang") pause();
    return way == "status" ? 7 : 0;
}
