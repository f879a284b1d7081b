// A driver, a CUPTI and a program in one library. Its one kernel fills the table as rewritten code would.
// The test defines the table's offsets. The first argument chooses how the program goes.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef uint64_t word;
typedef struct {
    int is_exit;
    const char* name;
    word* parameters;
    int* result;
    const char* symbol;
    word context;
    int context_number;
} Call;

static const char* NAMES[] = {"",        "cuModuleLoadData", "cuArray3DCreate_v2", "cuMemcpy2D_v2", "cuTexObjectCreate",
                              "cuLaunchKernel_ptsz", "cuCtxSynchronize"};
static const char* PTX = ".version 7.0\n.target sm_70\n.address_size 64\n.file 1 \"/src/blur.cu\"\n"
                         ".visible .entry _Z4blury(.param .u64 t) {\n.reg .b64 %rd1; .reg .f32 %f<6>;\n.loc 1 12 3\n"
                         "tex.1d.v4.f32.f32 {%f1, %f2, %f3, %f4}, [%rd1, {%f5}];\nneg.f32 %f1, %f1;\nret;\n}\n";
static void (*callback)(void*, int, int, Call*);
static int is_enabled[8];
static const char* way;
static char* table;
static float texels[4];

static int is(const char* name) { return !strcmp(way, name); }

int cuptiSubscribe(word* subscriber, void* function, void* data) { return callback = function, is("profiled") ? 39 : 0; }
int cuptiGetCallbackName(int domain, unsigned id, const char** name) { return domain == 1 && id < 7 ? *name = NAMES[id], 0 : 1; }
int cuptiEnableCallback(int enable, word subscriber, int domain, int id) { return is_enabled[id] = enable, 0; }

static int announce(int id, int is_exit, word* parameters, int result) {
    Call call = {is_exit, NAMES[id], parameters, &result, NULL, 0x1000, 1};
    if (is_enabled[id]) callback(NULL, 1, id, &call);
    return result;
}

// The module is 1, or 2 if it has been rewritten, and so is its function.
int cuModuleLoadData(word* module, const char* text) {
    word parameters[] = {(word)module, (word)text};
    announce(1, 0, parameters, 0);
    *module = strstr(text, "call __texelscope_record") ? 2 : 1;
    return announce(1, 1, parameters, *module == 2 && is("refusing") ? 218 : 0);
}

#define GIVES(name, type, value) int name(type* out) { return *out = value, 0; }
GIVES(cuDeviceGetCount, int, 1)
GIVES(cuStreamCreate, word, 7)
GIVES(cuEventCreate, word, 8)
GIVES(cuFuncGetAttribute, int, 1024)
GIVES(cuFuncGetName, const char*, "_Z4blury")
GIVES(cuModuleGetGlobal_v2, char*, table = calloc(BYTES, 1))
#define SUCCEEDS(name) int name() { return 0; }
SUCCEEDS(cuEventRecord) SUCCEEDS(cuStreamSynchronize) SUCCEEDS(cuModuleUnload) SUCCEEDS(cuCtxPushCurrent_v2)
int cuEventQuery() { return is("stuck") && *(uint32_t*)table ? 600 : 0; }
int cuDeviceGetAttribute(int* out, int attribute) { return *out = attribute == 75 ? 9 : 0, 0; }
int cuDeviceGetName(char* name) { return strcpy(name, "Mock card"), 0; }
int cuModuleGetFunction(word* function, word module) { return *function = module, 0; }
int cuFuncGetParamInfo(word function, word index, word* offset, word* size) { return *size = 8, index > 0; }
int cuMemcpyHtoDAsync_v2(void* to, void* from, word count) { return memcpy(to, from, count), 0; }
int cuMemcpyDtoHAsync_v2(void* to, void* from, word count) { return memcpy(to, from, count), 0; }
int cuMemsetD8Async(void* to, int value, word count) { return memset(to, value, count), 0; }
int cuMemcpy3DAsync_v2(word* copy) { return memcpy((void*)copy[16], (void*)copy[7], copy[22]), 0; }

// Four fetches at the centres of the texels.
static void fetch(void) {
    uint32_t* slot = (uint32_t*)(table + TALLIES);
    if (table[MUTED]) return;
    *(uint32_t*)table = slot[0] = slot[1] = 1;
    for (uint32_t thread = 0; thread < 4; thread++) {
        float x = thread + 0.5f;
        uint32_t *kept = (uint32_t*)(table + SAMPLES) + 20 * (slot[2]++ % 1024), key;
        kept[1] = thread, memcpy(kept + 4, &x, 4), memcpy(kept + 8, texels + thread, 4);
        kept[8] ^= is("other-card");
        key = kept[4] | 1u << 31;
        if (key > slot[32]) slot[32] = key;
        if (~key > slot[36]) slot[36] = ~key;
    }
}

int main(int count, char** words) {
    way = words[1];
    const char* library = getenv("CUDA_INJECTION64_PATH");
    if (library) ((int (*)(void))dlsym(dlopen(library, RTLD_NOW), "InitializeInjection"))();
    word module, array = (word)texels, texture = 1, shape[5] = {4, 0, 0, 0x20 | 1ull << 32};
    cuModuleLoadData(&module, is("no-ptx") ? "\x7f" "ELF" : PTX);
    announce(2, 1, (word[]){(word)&array, (word)shape}, 0);
    word resource[18] = {0, array}, sampler[13] = {1 | 1ull << 32, 1}, *arguments[] = {&texture};
    if (is("pitched")) {
        // 3000 x 3000 floats in rows of 3008, each the number of its place in memory.
        float* memory = malloc(3008 * 3000 * 4);
        for (int at = 0; at < 3008 * 3000; at++) memory[at] = at;
        memcpy(resource, (word[]){3, (word)memory, shape[3], 3000, 3000, 3008 * 4}, 48);
    }
    announce(4, 1, (word[]){(word)&texture, (word)resource, (word)sampler, 0}, 0);
    for (int launch = 0; launch < (count > 2 ? atoi(words[2]) : 1); launch++) {
        float values[4] = {launch, 2, 3, 5};
        word copy[16] = {0, 0, 1, (word)values, 0, 0, 16, 0, 0, 3, 0, 0, array, 0, 16, 1};
        if (launch < 3 && !is("unfilled")) memcpy(texels, values, 16), announce(3, 1, (word[]){(word)copy}, 0);
        word parameters[] = {module, 1 | 1ull << 32, 1 | 4ull << 32, 1 | 1ull << 32, 0, 0, (word)arguments, 0};
        announce(5, 0, parameters, 0);
        if (module == 2) fetch();
        announce(5, 1, parameters, 0);
    }
    printf("%g\n", texels[3]);
    fflush(stdout);
    if (is("crash")) raise(SIGSEGV);
    if (is("hang") && getchar() == EOF) announce(3, 1, (word[]){8}, 1), puts("still here");
    if (is("stuck")) _exit(0);
    return is("status") ? 7 : 0;
}
