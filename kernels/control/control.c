/*
 * Controls: fixed work that only the machine can slow down. They need NVIDIA's driver, no toolkit.
 *
 * A card serves its processes in turns of a few milliseconds, and a short kernel fits in one turn
 * whatever else runs. So each sample here is a train of kernels that lasts for many turns.
 */
#include <benchctl/harness.h>

#include <dlfcn.h>
#include <stdint.h>

extern const char bc_controls_ptx[];

enum { THREADS = 256, DATA_BYTES = 256 << 20, MULTIPROCESSOR_COUNT = 16 };

/* The driver API's entry points. Handles are pointers; a result of 0 is success. */
typedef struct {
    int (*Init)(unsigned flags);
    int (*GetErrorString)(int result, const char **text);
    int (*DeviceGet)(int *device, int ordinal);
    int (*DeviceGetName)(char *name, int size, int device);
    int (*DeviceGetUuid)(void *uuid, int device);
    int (*DeviceGetAttribute)(int *value, int attribute, int device);
    int (*DevicePrimaryCtxRetain)(void **context, int device);
    int (*CtxSetCurrent)(void *context);
    int (*ModuleLoadData)(void **module, const void *image);
    int (*ModuleGetFunction)(void **function, void *module, const char *name);
    int (*MemAlloc_v2)(uint64_t *address, size_t bytes);
    int (*MemsetD32_v2)(uint64_t address, unsigned value, size_t count);
    int (*MemcpyDtoH_v2)(void *to, uint64_t from, size_t bytes);
    int (*StreamCreate)(void **stream, unsigned flags);
    int (*StreamBeginCapture_v2)(void *stream, int mode);
    int (*StreamEndCapture)(void *stream, void **graph);
    int (*LaunchKernel)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        void *stream, void **arguments, void **extra);
    int (*GraphInstantiateWithFlags)(void **executable, void *graph, unsigned long long flags);
    int (*GraphLaunch)(void *executable, void *stream);
    int (*EventCreate)(void **event, unsigned flags);
    int (*EventRecord)(void *event, void *stream);
    int (*EventSynchronize)(void *event);
    int (*EventElapsedTime)(float *milliseconds, void *start, void *stop);

    void *module, *stream, *start, *stop;
    uint64_t data;
    int result; /* the first failure */
} Cuda;

typedef struct {
    const char *name, *kernel;
    unsigned blocks, threads, length;
    Cuda *cuda;
    void *train;
} Control;

/* Calls cuNAME unless an earlier call has failed. */
#define CALL(cuda, name, ...)                                                                      \
    ((cuda)->result = (cuda)->result ? (cuda)->result : (cuda)->name(__VA_ARGS__))

static const char *first_error(const Cuda *cuda)
{
    const char *text = NULL;

    if (!cuda->result)
        return NULL;
    cuda->GetErrorString(cuda->result, &text);
    return text ? text : "unknown driver error";
}

static const char *load_driver(Cuda *cuda)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);

    if (!library)
        return "libcuda.so.1 is missing; the controls need NVIDIA's driver";
#define FIND(name) (cuda->name = dlsym(library, "cu" #name))
    const bool found =
        FIND(Init) && FIND(GetErrorString) && FIND(DeviceGet) && FIND(DeviceGetName) &&
        FIND(DeviceGetUuid) && FIND(DeviceGetAttribute) && FIND(DevicePrimaryCtxRetain) &&
        FIND(CtxSetCurrent) && FIND(ModuleLoadData) && FIND(ModuleGetFunction) &&
        FIND(MemAlloc_v2) && FIND(MemsetD32_v2) && FIND(MemcpyDtoH_v2) && FIND(StreamCreate) &&
        FIND(StreamBeginCapture_v2) && FIND(StreamEndCapture) && FIND(LaunchKernel) &&
        FIND(GraphInstantiateWithFlags) && FIND(GraphLaunch) && FIND(EventCreate) &&
        FIND(EventRecord) && FIND(EventSynchronize) && FIND(EventElapsedTime);
    return found ? NULL : "the controls need an NVIDIA driver of version 470 or later";
}

static const char *cuda_open(BcDevice *device)
{
    Cuda *cuda = device->state;
    const char *error = load_driver(cuda);
    void *context = NULL;
    int card = 0, units = 0;

    if (error)
        return error;
    CALL(cuda, Init, 0);
    CALL(cuda, DeviceGet, &card, 0);
    CALL(cuda, DeviceGetName, device->name, sizeof device->name, card);
    CALL(cuda, DeviceGetUuid, device->uuid, card);
    CALL(cuda, DeviceGetAttribute, &units, MULTIPROCESSOR_COUNT, card);
    CALL(cuda, DevicePrimaryCtxRetain, &context, card);
    CALL(cuda, CtxSetCurrent, context);
    CALL(cuda, ModuleLoadData, &cuda->module, bc_controls_ptx);
    CALL(cuda, MemAlloc_v2, &cuda->data, DATA_BYTES);
    CALL(cuda, StreamCreate, &cuda->stream, 0);
    CALL(cuda, EventCreate, &cuda->start, 0);
    CALL(cuda, EventCreate, &cuda->stop, 0);
    device->units = (unsigned)units;
    return first_error(cuda);
}

static const char *cuda_time(BcDevice *device, const BcBenchmark *benchmark, unsigned launches,
                             double *seconds)
{
    Cuda *cuda = device->state;
    float milliseconds = 0;

    CALL(cuda, EventRecord, cuda->start, cuda->stream);
    for (unsigned i = 0; i < launches; i++)
        benchmark->launch(benchmark->data, cuda->stream);
    CALL(cuda, EventRecord, cuda->stop, cuda->stream);
    CALL(cuda, EventSynchronize, cuda->stop);
    CALL(cuda, EventElapsedTime, &milliseconds, cuda->start, cuda->stop);
    *seconds = milliseconds * 1e-3;
    return first_error(cuda);
}

static const char *prepare(Control *control)
{
    Cuda *cuda = control->cuda;
    void *function = NULL, *graph = NULL, *arguments[] = { &cuda->data, &(float){ 1 } };

    CALL(cuda, MemsetD32_v2, cuda->data, 0, DATA_BYTES / 4);
    CALL(cuda, ModuleGetFunction, &function, cuda->module, control->kernel);
    CALL(cuda, StreamBeginCapture_v2, cuda->stream, 0);
    for (unsigned i = 0; i < control->length; i++)
        CALL(cuda, LaunchKernel, function, control->blocks, 1, 1, control->threads, 1, 1, 0,
             cuda->stream, arguments, NULL);
    CALL(cuda, StreamEndCapture, cuda->stream, &graph);
    CALL(cuda, GraphInstantiateWithFlags, &control->train, graph, 0);
    return first_error(cuda);
}

/* Every kernel of a train adds one to the first word. */
static const char *check(void *data)
{
    const Control *control = data;
    unsigned count = 0;

    if (CALL(control->cuda, MemcpyDtoH_v2, &count, control->cuda->data, sizeof count))
        return first_error(control->cuda);
    return count == control->length ? NULL : "wrong answer";
}

static void launch(void *data, void *stream)
{
    const Control *control = data;

    CALL(control->cuda, GraphLaunch, control->train, stream);
}

int main(int argc, char **argv)
{
    Cuda cuda = { 0 };
    const BcDevice device = {
        .backend = "cuda", .open = cuda_open, .time = cuda_time, .state = &cuda
    };
    BcHarness *harness = bc_harness_new(argc, argv, device, NULL);

    if (!harness)
        return bc_harness_finish(harness);

    /* Larger cards get more work, so that a train lasts some 10 ms on any of them. */
    const unsigned units = bc_harness_device(harness)->units;
    Control controls[] = {
        { "control/memory", "memory", DATA_BYTES / 16 / THREADS, THREADS, 4 + units / 2, &cuda, 0 },
        { "control/compute", "compute", units * 64, THREADS, 32, &cuda, 0 },
        { "control/latency", "latency", 1, 1, 8000, &cuda, 0 },
    };

    for (Control *control = controls; control < controls + sizeof controls / sizeof *controls;
         control++) {
        if (!bc_harness_selects(harness, control->name))
            continue;

        const char *error = prepare(control);
        if (error)
            bc_harness_fail(harness, control->name, error);
        else
            bc_harness_run(harness, &(BcBenchmark){ .name = control->name,
                                                    .launch = launch,
                                                    .check = check,
                                                    .data = control,
                                                    .revision = 1 });
    }
    return bc_harness_finish(harness);
}
