/* The table and the JSON of `ragged bench`. */
#include <stdio.h>

#include "bench.h"

#define LABEL_FORMAT "%-23s %-34s %-8s"

void bench_print_header(void)
{
    printf("\n" LABEL_FORMAT " %10s %6s %10s %5s %8s %5s %8s\n", "workload", "shape", "device",
           "time", "GB/s", "copy", "limit", "launches", "waits", "/ host");
}

static void print_time(double seconds)
{
    if (seconds < 1e-6)
        printf(" %7.1f ns", seconds * 1e9);
    else if (seconds < 1e-4)
        printf(" %7.2f us", seconds * 1e6);
    else
        printf(" %7.3f ms", seconds * 1e3);
}

void bench_print_row(const bench_result *result)
{
    printf(LABEL_FORMAT, result->workload, result->description, result->selector);
    if (result->problem) {
        printf(" %s\n", result->problem);
        return;
    }
    print_time(result->seconds);
    if (result->copy_seconds > 0) {
        printf(" %6.1f", result->traffic / result->seconds / 1e9);
        print_time(result->copy_seconds);
        printf(" %4.0f%%", 100 * result->copy_seconds / result->seconds);
    }
    if (result->is_opencl && result->copy_seconds > 0) {
        printf(" %8d %5d", (int)result->launches, (int)result->waits);
        if (result->host_seconds > 0)
            printf(" %7.2fx", result->seconds / result->host_seconds);
    }
    printf("\n");
    for (int i = 0; i < result->profile.kernel_count; i++) {
        printf("  %-65s", result->profile.kernels[i].name);
        print_time(result->profile.kernels[i].seconds);
        printf("\n");
    }
}

void bench_print_json(const bench_result *result, bool is_first)
{
    printf("%s\n  {\"workload\": \"%s\", \"shape\": \"%s\", \"device\": \"%s\", ",
           is_first ? "" : ",", result->workload, result->description, result->selector);
    if (result->problem) {
        printf("\"problem\": ");
        cli_print_json_string(result->problem);
    } else {
        printf("\"seconds\": %.6g, \"bytes\": %.0f, \"copy_seconds\": %.6g, \"launches\": %d, "
               "\"waits\": %d",
               result->seconds, result->traffic, result->copy_seconds, (int)result->launches,
               (int)result->waits);
        const bench_profile *profile = &result->profile;
        for (int i = 0; i < profile->kernel_count; i++)
            printf("%s{\"name\": \"%s\", \"seconds\": %.6g}%s", i ? ", " : ", \"kernels\": [",
                   profile->kernels[i].name, profile->kernels[i].seconds,
                   i == profile->kernel_count - 1 ? "]" : "");
    }
    printf("}");
}
