/* The kernel that a device must run before it is trusted. */
#include "cl/common/params/probe.h"
#include "cl/cpu/kernel.h"

/* A chain of 64-bit arithmetic that no compiler can shorten. Items are states. */
#define probe_buffers(ARRAY, INTEGERS) ARRAY(u64, states)
RG_PLAIN_CPU_KERNEL(probe)
{
    for (i64 i = task->begin; i < task->end; i++) {
        u64 state = states[i];
        for (i64 iteration = 0; iteration < params->iteration_count; iteration++)
            state = (state ^ state >> 29) * 0x2545f491 + 1;
        states[i] = state;
    }
}
