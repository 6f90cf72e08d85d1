#include <benchctl/gpu.h> /* BC_GPU(Malloc) is cudaMalloc, or hipMalloc under hipcc */

__global__ void count_up(unsigned *out)
{
    out[blockIdx.x * 256 + threadIdx.x] = blockIdx.x * 256 + threadIdx.x;
}

int main(int argc, char **argv)
{
    BcHarness *harness = bc_harness_new(argc, argv, bc_gpu_device(), NULL);
    BcBenchmark b = { .name = "count_up", .bytes = 1 << 30, .cold = true };

    (void)BC_GPU(Malloc)(&b.data, b.bytes);
    b.launch = [](void *p, void *s) { count_up<<<1 << 20, 256, 0, (BcStream)s>>>((unsigned *)p); };
    b.check = [](void *p) {
        unsigned value = 0;
        (void)BC_GPU(Memcpy)(&value, (unsigned *)p + 1000, 4, BC_GPU(MemcpyDeviceToHost));
        return value == 1000 ? NULL : "element 1000 is wrong";
    };
    bc_harness_run(harness, &b);
    return bc_harness_finish(harness);
}
