/* Times a call, and the fastest copy with the same traffic. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "bench.h"

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>
#define STREAMING_STORES
#endif

#define MIN_SAMPLE_SECONDS 1e-4 /* shorter calls are timed in groups */
#define CHUNK_ALIGNMENT 4096

rg_status bench_measure_call(rg_context *ctx, double *seconds, bench_function *function,
                             void *argument, double duration, rg_error *err)
{
    const bool is_opencl = rg_context_device(ctx)->kind != RG_DEVICE_HOST;
    /* Lets the threads of the previous timing stop spinning. */
    nanosleep(&(struct timespec){0, (long)(duration * 1e8)}, NULL);

    *seconds = INFINITY;
    int64_t call_count = 1;
    const double begin = cli_get_seconds();
    for (int samples = 0; samples < 3 || cli_get_seconds() - begin < duration; samples++) {
        const double start = cli_get_seconds();
        for (int64_t i = 0; i < call_count; i++) {
            RG_TRY(function(argument, err));
            if (is_opencl)
                RG_TRY(rg_finish(ctx, err));
        }
        const double elapsed = cli_get_seconds() - start;
        if (elapsed > 0)
            *seconds = fmin(*seconds, elapsed / (double)call_count);
        if (elapsed < MIN_SAMPLE_SECONDS)
            call_count *= 4;
    }
    return RG_OK;
}

typedef void *copy_function(void *destination, const void *source, size_t bytes);

typedef struct copy_job {
    rg_context *ctx;
    rg_tensor destination, source;
    copy_function *copy; /* NULL for rg_copy */
    int thread_count;
} copy_job;

static rg_status run_copy(void *argument, rg_error *err)
{
    const copy_job *job = argument;
    if (!job->copy)
        return rg_copy(job->ctx, &job->destination, &job->source, err);
    char *destination = job->destination.data;
    const char *source = job->source.data;
    const size_t bytes = (size_t)job->source.shape[0];
    const int count = job->thread_count;
    if (count == 1) {
        job->copy(destination, source, bytes);
        return RG_OK;
    }
    const size_t chunk = bytes / (size_t)count / CHUNK_ALIGNMENT * CHUNK_ALIGNMENT;
#ifdef _OPENMP
#pragma omp parallel for num_threads(count)
#endif
    for (int i = 0; i < count; i++) {
        const size_t start = (size_t)i * chunk;
        job->copy(destination + start, source + start, i == count - 1 ? bytes - start : chunk);
    }
    return RG_OK;
}

#ifdef STREAMING_STORES
__attribute__((target("avx"))) static void *copy_streaming(void *destination, const void *source,
                                                           size_t bytes)
{
    char *to = destination;
    const char *from = source;
    const size_t head = -(uintptr_t)to % 64;
    size_t offset = head < bytes ? head : bytes;
    memcpy(to, from, offset);
    for (; offset + 32 <= bytes; offset += 32)
        _mm256_stream_si256((__m256i *)(to + offset),
                            _mm256_loadu_si256((const __m256i *)(from + offset)));
    _mm_sfence();
    return memcpy(to + offset, from + offset, bytes - offset);
}
#endif

static rg_status measure_fastest_copy(double *seconds, copy_job *job, double duration,
                                      rg_error *err)
{
    const int thread_count = rg_context_device(job->ctx)->compute_units;
    /* Only the first can access a device's memory. */
    const struct {
        copy_function *copy;
        int thread_count;
    } methods[] = {
        {NULL, 0},
        {memcpy, 1},
        {memcpy, thread_count},
#ifdef STREAMING_STORES
        {__builtin_cpu_supports("avx") ? copy_streaming : memcpy, thread_count},
#endif
    };
    RG_TRY(rg_fill(job->ctx, &job->destination, rg_int(1), err));
    RG_TRY(rg_fill(job->ctx, &job->source, rg_int(2), err));

    *seconds = INFINITY;
    const size_t count = rg_tensor_on_device(&job->source) ? 1 : CLI_COUNT(methods);
    for (size_t i = 0; i < count; i++) {
        double method_seconds = 0;
        job->copy = methods[i].copy;
        job->thread_count = methods[i].thread_count;
        RG_TRY(bench_measure_call(job->ctx, &method_seconds, run_copy, job,
                                  duration / (double)count, err));
        *seconds = fmin(*seconds, method_seconds);
    }
    return RG_OK;
}

rg_status bench_measure_copy(rg_context *ctx, double *seconds, double traffic, double duration,
                             rg_error *err)
{
    *seconds = 0;
    if (traffic == 0)
        return RG_OK;
    copy_job job = {.ctx = ctx};
    const int64_t bytes = (int64_t)(traffic / 2) / 16 * 16 + 16;
    rg_status status = rg_tensor_alloc(ctx, &job.destination, RG_UINT8, 1, &bytes, err);
    if (status == RG_OK)
        status = rg_tensor_alloc(ctx, &job.source, RG_UINT8, 1, &bytes, err);
    if (status == RG_OK)
        status = measure_fastest_copy(seconds, &job, duration, err);
    rg_tensor_free(&job.destination);
    rg_tensor_free(&job.source);
    return status;
}
