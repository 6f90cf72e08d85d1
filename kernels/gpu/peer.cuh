/* Work on two devices. With logical shards, the second device is the first. */
#pragma once

#include "gpu/gpu.cuh"

/* Lets copies go directly where the cards can; otherwise the runtime stages them on the host. */
inline const char *bc_connect_devices(BcJob *job)
{
    for (int from = 1; job->second_device && from >= 0; from--) {
        int possible = 0;

        BC_GPU_TRY(BC_GPU(DeviceCanAccessPeer)(&possible, from, 1 - from));
        BC_GPU_TRY(BC_GPU(SetDevice)(from));
        /* This fails harmlessly when an earlier benchmark has done it. */
        if (possible && BC_GPU(DeviceEnablePeerAccess)(1 - from, 0) != BC_GPU(Success))
            (void)BC_GPU(GetLastError)();
    }
    return NULL;
}

/* Unlike MemcpyPeerAsync, this can be recorded in a graph. */
inline void bc_copy_between(void *to, const void *from, size_t bytes, BcStream stream)
{
    (void)BC_GPU(MemcpyAsync)(to, from, bytes, BC_GPU(MemcpyDefault), stream);
}

/* A stream on the second device, whose work counts as part of the job's own stream. */
class BcSecondStream
{
    BcStream stream = NULL;
    BC_GPU(Event_t) forked = NULL, finished = NULL;

    const char *create_there()
    {
        BC_GPU_TRY(BC_GPU(StreamCreateWithFlags)(&stream, BC_GPU(StreamNonBlocking)));
        BC_GPU_TRY(BC_GPU(EventCreateWithFlags)(&finished, BC_GPU(EventDisableTiming)));
        return NULL;
    }

  public:
    const char *open(const BcJob *job)
    {
        BC_GPU_TRY(BC_GPU(EventCreateWithFlags)(&forked, BC_GPU(EventDisableTiming)));
        BC_GPU_TRY(BC_GPU(SetDevice)(job->second_device));
        const char *error = create_there();

        BC_GPU_TRY(BC_GPU(SetDevice)(0));
        return error;
    }

    ~BcSecondStream()
    {
        if (finished)
            (void)BC_GPU(EventDestroy)(finished);
        if (stream)
            (void)BC_GPU(StreamDestroy)(stream);
        if (forked)
            (void)BC_GPU(EventDestroy)(forked);
    }

    /* Queues @work on the second device, after all that the job's stream holds so far. */
    template <typename Work> void fork(const BcJob *job, Work work) const
    {
        (void)BC_GPU(EventRecord)(forked, bc_stream(job));
        (void)BC_GPU(SetDevice)(job->second_device);
        (void)BC_GPU(StreamWaitEvent)(stream, forked, 0);
        work(stream);
        (void)BC_GPU(EventRecord)(finished, stream);
        (void)BC_GPU(SetDevice)(0);
    }

    void join(const BcJob *job) const
    {
        (void)BC_GPU(StreamWaitEvent)(bc_stream(job), finished, 0);
    }
};
