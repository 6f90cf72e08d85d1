#include <benchctl/harness.h>

enum { N = 1 << 16 };

static void count_up(void *data, void *stream)
{
    (void)stream;
    for (unsigned i = 0; i < N; i++)
        ((unsigned *)data)[i] = i;
}

static const char *check(void *data)
{
    return ((unsigned *)data)[1000] == 1000 ? NULL : "element 1000 is wrong";
}

int main(int argc, char **argv)
{
    static unsigned out[N];
    BcHarness *harness = bc_harness_new(argc, argv, bc_cpu_device(), NULL);

    bc_harness_run(harness,
                   &(BcBenchmark){ "count_up", count_up, check, out, .bytes = sizeof out });
    return bc_harness_finish(harness);
}
