/* A device's state right now; cheap enough to poll during a run. Unknown numbers are NAN. */
#pragma once

#include "probes/machine.h"

/* The bits are NVML's. */
enum {
    BC_THROTTLE_POWER_CAP = 0x4, /* normal under a heavy kernel */
    BC_THROTTLE_SLOWDOWN = 0x8,
    BC_THROTTLE_SOFTWARE_THERMAL = 0x20,
    BC_THROTTLE_HARDWARE_THERMAL = 0x40,
    BC_THROTTLE_POWER_BRAKE = 0x80,
    BC_THROTTLE_ANY = 0xEC,
};

typedef struct {
    bool lost; /* the device no longer answers */
    double clock_mhz, memory_clock_mhz;
    double utilisation; /* 0 to 1, over the last second or less, by anyone */
    double celsius, watts;
    unsigned throttling; /* BC_THROTTLE_... */

    /*
     * Compute processes on the card that do not descend from this one; a desktop is not among
     * them. A container may be shown none at all, so also look at the utilisation between runs.
     */
    double other_processes;
} BcReading;

BcReading bc_device_read(const BcDevice *device);

/* "power cap, thermal", interned; NULL for 0. */
const char *bc_throttling_text(unsigned throttling);

/*
 * The time that programs other than this one and its finished children have had on the CPU since
 * the machine started, in seconds for each of its cores. NAN when it is unknown.
 */
double bc_cpu_time_of_others(void);
