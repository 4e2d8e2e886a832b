/* What the files of `ragged bench` share. */
#ifndef RAGGED_BENCH_H
#define RAGGED_BENCH_H

#include "cli.h"

/* bench_timing.c. Each timing takes about `duration` seconds. */

typedef rg_status bench_function(void *argument, rg_error *err);

/* The shortest time of function(argument), with its wait for the device of `ctx`. */
rg_status bench_measure_call(rg_context *ctx, double *seconds, bench_function *function,
                             void *argument, double duration, rg_error *err);

/* The shortest time of a copy that reads and writes `traffic` bytes in all, in the memory of the
 * device of `ctx`; 0 if `traffic` is 0. */
rg_status bench_measure_copy(rg_context *ctx, double *seconds, double traffic, double duration,
                             rg_error *err);

/* bench_profile.c */

enum { BENCH_MAX_KERNELS = 64 };

/* The first launches of one call, in order, with the shortest device time of each. */
typedef struct bench_profile {
    int kernel_count;
    struct {
        char name[64];
        double seconds;
    } kernels[BENCH_MAX_KERNELS];
} bench_profile;

/* `ctx` is on an OpenCL device, and has the `profiling` option. */
rg_status bench_profile_kernels(rg_context *ctx, bench_profile *profile, rg_test_case *test_case,
                                rg_error *err);

/* bench_report.c */

typedef struct bench_result {
    const char *workload, *selector;
    char description[64];
    const char *problem; /* NULL unless the workload failed, when no field below is set */
    double traffic;
    double seconds, copy_seconds;
    double host_seconds; /* in a device's result, if the host has been timed too */
    bool is_opencl;
    int64_t launches, waits;
    bench_profile profile;
} bench_result;

void bench_print_header(void);
void bench_print_row(const bench_result *result);
/* Prints an element of a JSON array, after a comma unless it `is_first`. */
void bench_print_json(const bench_result *result, bool is_first);

#endif
