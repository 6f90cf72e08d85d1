/*
 * A benchmark program whose device reports scripted times, to test the measuring loop with.
 *
 * A launch takes --micros, give or take --noise of it. The device calls itself the first card of
 * the stand-in NVML, and each launch uses 2 mJ. Its calls go to standard error as "launches cold".
 */
#include <benchctl/harness.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *micros, *noise, *cold, *lost_after, *alone, *name;
    unsigned calls;
    double slowdown, millijoules;
} Script;

static const char *open_device(BcDevice *device)
{
    memset(device->uuid, 0x11, sizeof device->uuid);
    device->peak_bytes_per_second = 1e12;
    device->peak_f32_per_second = 1e13;
    return NULL;
}

static void publish_energy(const Script *script)
{
    const char *path = getenv("ENERGY_FILE");
    FILE *file = path ? fopen(path, "w") : NULL;

    if (file) {
        fprintf(file, "%.0f", script->millijoules);
        fclose(file);
    }
}

static const char *time_launches(BcDevice *device, const BcBenchmark *benchmark, unsigned launches,
                                 double *seconds)
{
    Script *script = device->state;
    const double wobble = strtod(script->noise, NULL) * ((double)(script->calls % 3) - 1);

    if (script->lost_after && script->calls >= strtoul(script->lost_after, NULL, 10))
        return "the device was lost";
    if (script->calls++ < 20)
        fprintf(stderr, "%u %d\n", launches, benchmark->cold);
    benchmark->launch(benchmark->data, NULL);
    *seconds = launches * strtod(script->micros, NULL) * 1e-6 * script->slowdown * (1 + wobble);
    script->millijoules += 2.0 * launches;
    publish_energy(script);
    return NULL;
}

static void launch(void *script, void *stream)
{
    (void)stream;
    ((Script *)script)->slowdown = 1;
}

static void launch_alone(void *script, void *stream)
{
    (void)stream;
    ((Script *)script)->slowdown = 1.5;
}

int main(int argc, char **argv)
{
    Script script = { .micros = "100", .noise = "0", .name = "scripted" };
    const BcFlag flags[] = {
        { "micros", "N", "", &script.micros, NULL },
        { "noise", "SHARE", "", &script.noise, NULL },
        { "cold", NULL, "", &script.cold, NULL },
        { "lost_after", "CALLS", "", &script.lost_after, NULL },
        { "alone", NULL, "", &script.alone, NULL },
        { "name", "TEXT", "", &script.name, NULL },
        { 0 },
    };
    const BcDevice device = {
        .backend = "cuda", .open = open_device, .time = time_launches, .state = &script
    };
    BcHarness *harness = bc_harness_new(argc, argv, device, flags);

    bc_harness_run(harness, &(BcBenchmark){ .name = script.name,
                                            .launch = launch,
                                            .data = &script,
                                            .bytes = 5e7,
                                            .cold = script.cold,
                                            .launch_alone = script.alone ? launch_alone : NULL,
                                            .devices = script.alone ? 2 : 1 });
    return bc_harness_finish(harness);
}
