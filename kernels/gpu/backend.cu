#include "gpu/gpu.cuh"

#include <stdint.h>

const BcSweep bc_any_grid = {
    .threads = { 64, 128, 256, 512, 1024 },
    .blocks = { 256, 1024, 4096, 16384, 65536, 1048576 },
};

static unsigned gpu_count_devices(BcDevice *)
{
    int count = 0;

    return BC_GPU(GetDeviceCount)(&count) == BC_GPU(Success) ? count : 0;
}

static void gpu_capacity(BcDevice *, size_t *total, size_t *single)
{
    size_t installed = 0;

    /* A device that has failed must fail its benchmarks, not have them skipped. */
    if (BC_GPU(MemGetInfo)(total, &installed) != BC_GPU(Success))
        *total = SIZE_MAX;
    *single = *total;
}

static void *gpu_allocate(BcDevice *, size_t bytes, BcPlace place)
{
    void *memory = NULL;

    if (place == BC_ON_HOST)
        (void)bc_gpu_allocate_pinned(&memory, bytes);
    else if (BC_GPU(SetDevice)(place == BC_ON_SECOND_DEVICE) == BC_GPU(Success))
        (void)BC_GPU(Malloc)(&memory, bytes);
    (void)BC_GPU(SetDevice)(0);
    return BC_GPU(GetLastError)() == BC_GPU(Success) ? memory : NULL;
}

/* The ordinal of the device that holds @memory, or -1 for the host. */
static int find_owner(const void *memory)
{
#ifdef __HIPCC__
    hipPointerAttribute_t about = {};
#else
    cudaPointerAttributes about = {};
#endif

    (void)BC_GPU(PointerGetAttributes)(&about, memory);
    return about.hostPointer == memory ? -1 : about.device;
}

static void gpu_free(BcDevice *, void *memory)
{
    (void)(find_owner(memory) < 0 ? bc_gpu_free_pinned(memory) : BC_GPU(Free)(memory));
}

/* Runs @action on the device that holds @memory, and waits for it. */
template <typename Action> static const char *on_owner(const void *memory, Action action)
{
    BC_GPU_TRY(BC_GPU(SetDevice)(find_owner(memory) > 0));
    const BC_GPU(Error_t) queued = action(), done = BC_GPU(DeviceSynchronize)();

    BC_GPU_TRY(BC_GPU(SetDevice)(0));
    BC_GPU_TRY(queued);
    BC_GPU_TRY(done);
    return NULL;
}

static const char *gpu_set(BcDevice *, void *memory, unsigned char byte, size_t bytes)
{
    return on_owner(memory, [=] { return BC_GPU(Memset)(memory, byte, bytes); });
}

static const char *gpu_upload(BcDevice *, void *memory, const void *from, size_t bytes)
{
    return on_owner(memory,
                    [=] { return BC_GPU(Memcpy)(memory, from, bytes, BC_GPU(MemcpyDefault)); });
}

static const char *gpu_download(BcDevice *, void *to, void *memory, size_t bytes)
{
    return on_owner(memory,
                    [=] { return BC_GPU(Memcpy)(to, memory, bytes, BC_GPU(MemcpyDefault)); });
}

int main(int argc, char **argv)
{
    static const BcBackend backend = {
        .device = bc_gpu_device,
        .count_devices = gpu_count_devices,
        .capacity = gpu_capacity,
        .allocate = gpu_allocate,
        .free = gpu_free,
        .set = gpu_set,
        .upload = gpu_upload,
        .download = gpu_download,
    };

    return bc_driver_main(argc, argv, &backend);
}
