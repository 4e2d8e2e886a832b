/* An OpenCL layer that makes a good driver behave like a bad one. The ICD loader puts it in front
 * of the driver when OPENCL_LAYERS names it. A test finds `fault_layer` with dlsym, and changes it
 * only while no OpenCL call is in progress. */
#ifndef RAGGED_TESTS_FAULTS_H
#define RAGGED_TESTS_FAULTS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct faults {
    long fail_at;       /* this call fails, counting from 1 */
    bool is_persistent; /* and so does every later one */

    /* Kernel launches, counted from 1 in `launches`. */
    long terminated_launch; /* is accepted and does not run; only its event says so */
    long first_rejected_launch, last_rejected_launch; /* fail for lack of memory */
    long rejected_buffer_count; /* this many further clCreateBuffer calls do */

    bool failing_compiler;
    /* Programs with these numbers, counting builds from 1, have kernels that do nothing. */
    long first_wrong_program, last_wrong_program;

    bool no_fp64;
    bool has_32_bit_addresses;
    bool discrete_gpu;            /* a GPU whose memory the host does not share */
    uint64_t max_allocation;      /* 0 leaves the driver's own */
    size_t max_kernel_group_size; /* the largest work-group that any kernel can have; 0 likewise */
    /* Lists two platforms first. One fails every query; the other has a GPU that cannot be used. */
    bool broken_platforms;
} faults;

typedef struct fault_state {
    faults faults;
    atomic_long calls;
    atomic_long programs, cached_programs, launches, buffers, reads;
    atomic_long references;        /* to contexts, queues, buffers, programs, kernels and events */
    atomic_long rejected_requests; /* requests for what the device had said that it lacks */
    const char *failed_function;   /* the function that fail_at failed; NULL until then */
} fault_state;

/* The failing compiler's build log. */
#define FAULT_BUILD_LOG "internal compiler error: out of registers"

#endif
