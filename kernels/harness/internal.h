/* The parts of the harness: options, sensors, the measuring loop and the output. */
#pragma once

#include <regex.h>
#include <stdio.h>

#include <benchctl/harness.h>

typedef struct {
    const char *program, *out;
    bool list, glance, console, out_console;
    regex_t filter;
    bool filter_excludes;
    double min_seconds;
    unsigned exact_samples; /* 0: stop when precise */
    unsigned repetitions;
} BcOptions;

/* Prints the cause and returns false on a bad command line. Else the caller frees the filter. */
bool bc_options_read(BcOptions *options, int argc, char **argv, const BcFlag *flags);

/* NVIDIA's readings of one card. Any of them may be absent. */
typedef struct {
    void *library, *card;
    int (*throttle_reasons)(void *card, unsigned long long *reasons);
    int (*energy)(void *card, unsigned long long *millijoules);
} BcSensors;

/* Also gives @device the driver's exact version, and its peaks if it lacks them. */
void bc_sensors_open(BcSensors *sensors, BcDevice *device);
bool bc_sensors_throttled(const BcSensors *sensors);
bool bc_sensors_energy(const BcSensors *sensors, double *joules);
void bc_sensors_close(BcSensors *sensors);

typedef struct {
    BcDevice device;
    BcSensors sensors;
    BcOptions options;
    double last_busy; /* when the last glance ended */
} BcMeter;

typedef struct {
    double *samples; /* seconds a launch, in the order taken; the caller frees them */
    size_t count;
    unsigned launches, throttled;
    double median;
    double joules, scaling_efficiency; /* 0 where not measured */
} BcTiming;

double bc_now(void);
const char *bc_measure(BcMeter *meter, const BcBenchmark *benchmark, BcTiming *timing);

typedef struct {
    FILE *file;
    bool console;
    size_t rows;
} BcOutput;

void bc_output_begin(BcOutput *output, const char *program, const BcDevice *device);
void bc_output_timing(BcOutput *output, const BcDevice *device, const BcBenchmark *benchmark,
                      const BcTiming *timing);
void bc_output_no_timing(BcOutput *output, const char *name, bool failed, const char *message);
/* Returns false if anything could not be written. */
bool bc_output_end(BcOutput *output);
