/* The host back end: CPU kernels compiled as C, run at once on a pool of threads. */
#include "config.h"

#include "backend/backend.h"

#include "backend/host/workers.h"
#include "base/system.h"
#include "cl/cpu/write_combining.h"

#include <stdlib.h>

/* Fewer tasks than this finish before a sleeping thread would wake. */
#define MIN_TASKS_TO_WAKE_WORKERS 4

typedef struct {
    enum rg_isa isa;
    int thread_count;
    rg_parallel_for *parallel_for;
    void *user;
    rg_workers workers;
} host_queue;

static enum rg_isa detect_isa(void)
{
#ifdef RG_HAVE_X86
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("fma"))
        return RG_ISA_BASELINE;
    return __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vl") &&
                   __builtin_cpu_supports("avx512dq")
               ? RG_ISA_AVX512
               : RG_ISA_AVX2;
#else
    return RG_ISA_BASELINE;
#endif
}

static void describe_host(rg_device_properties *properties, enum rg_isa isa, int thread_count)
{
    static const char *const isa_names[RG_ISA_COUNT] = {"baseline", "avx2", "avx512"};
    *properties =
        (rg_device_properties){.info = {"host", "", "libragged", "plain C", RG_VERSION,
                                        RG_DEVICE_HOST, thread_count, RG_MAX_BYTES, true}};
    snprintf(properties->info.name, sizeof properties->info.name, "plain C (%s)", isa_names[isa]);
}

static void describe_device(int index, rg_device_properties *properties)
{
    (void)index;
    describe_host(properties, detect_isa(), rg_count_cpus());
}

static rg_status open_queue(rg_queue **queue, rg_device_properties *properties,
                            const rg_queue_options *options, rg_error *err)
{
    host_queue *host = calloc(1, sizeof *host);
    if (!host)
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory for a context");
    host->isa = (enum rg_isa)rg_min(options->max_isa, detect_isa());
    host->thread_count = options->context_options->threads;
    host->parallel_for = options->context_options->parallel_for;
    host->user = options->context_options->user;
    rg_workers_init(&host->workers);
    describe_host(properties, host->isa, host->thread_count);
    *queue = (rg_queue *)host;
    return RG_OK;
}

static void close_queue(rg_queue *queue)
{
    rg_workers_stop(&((host_queue *)queue)->workers);
    free(queue);
}

typedef struct {
    const rg_launch *launch;
    const rg_grid *grid;
    rg_host_function *function;
    int64_t task_count, tasks_per_claim;
    atomic_llong next_task;
    rg_float_environment float_environment; /* the caller's, for the application's threads */
    atomic_bool error_lock;
    int64_t failed_task; /* the first; task_count if there is none */
    rg_device_error error;
} launch_state;

static void keep_first_error(launch_state *state, int64_t task_index, const rg_device_error *error)
{
    while (atomic_exchange_explicit(&state->error_lock, true, memory_order_acquire))
        continue;
    if (task_index < state->failed_task) {
        state->failed_task = task_index;
        state->error = *error;
    }
    atomic_store_explicit(&state->error_lock, false, memory_order_release);
}

static void run_tasks(launch_state *state, int64_t begin, int64_t end)
{
    const rg_launch *launch = state->launch;
    rg_device_error error;
    error.kind = RG_DEVICE_ERROR_NONE;
    rg_write_combining_buffer write_buffer;
    write_buffer.begin = write_buffer.end = 0;
    rg_task task;
    task.write_buffer = &write_buffer;
    task.grid = state->grid;
    task.status.error = &error;
    for (int64_t i = begin; i < end && !error.kind; i++) {
        rg_seek_task(&task, i);
        state->function(launch->params, &task, launch->buffers, launch->options[0]);
        if (error.kind)
            keep_first_error(state, i, &error);
    }
    if (state->grid->uses_streaming_stores)
        rg_close_write_buffer(&write_buffer);
}

/* Threads claim tasks as they go, so one that starts late or shares its core delays no other. */
static void claim_tasks(void *argument, int thread_index)
{
    launch_state *state = argument;
    (void)thread_index;
    for (int64_t begin;
         (begin = atomic_fetch_add(&state->next_task, state->tasks_per_claim)) < state->task_count;)
        run_tasks(state, begin, rg_min(begin + state->tasks_per_claim, state->task_count));
}

static void claim_tasks_on_application_thread(void *argument, int thread_index)
{
    rg_float_environment own;
    rg_capture_float_environment(&own);
    rg_apply_float_environment(&((launch_state *)argument)->float_environment);
    claim_tasks(argument, thread_index);
    rg_apply_float_environment(&own);
}

static void run_in_parallel(host_queue *host, launch_state *state)
{
    const int thread_count = (int)rg_min(host->thread_count, state->task_count);
    state->tasks_per_claim = rg_max(state->task_count / thread_count / 16, 1);
    atomic_init(&state->next_task, 0);
    if (host->parallel_for) {
        rg_capture_float_environment(&state->float_environment);
        host->parallel_for(host->user, thread_count, claim_tasks_on_application_thread, state);
    } else {
        rg_workers_run(&host->workers, thread_count,
                       state->launch->wakes_workers ||
                           state->task_count >= MIN_TASKS_TO_WAKE_WORKERS,
                       claim_tasks, state);
    }
}

static rg_status execute(rg_queue *queue, const rg_command *command, void **event, rg_error *err)
{
    static host_queue serial = {RG_ISA_BASELINE, .thread_count = 1};
    host_queue *host = queue ? (host_queue *)queue : &serial;
    const rg_launch *launch = command->launch;
    launch_state state;
    (void)event;
    state.launch = launch;
    state.grid = command->grid;
    state.function = launch->kernel->cpu_code->functions[host->isa];
    state.failed_task = state.task_count = rg_count_tasks(command->grid);
    atomic_init(&state.error_lock, false);
    /* A forked child has none of its parent's threads, and is usually one worker of several. */
    if (state.task_count == 1 || host->thread_count == 1 || rg_get_fork_count() > 0)
        run_tasks(&state, 0, state.task_count);
    else
        run_in_parallel(host, &state);
    if (state.failed_task == state.task_count)
        return RG_OK;
    return rg_describe_kernel_error(launch->kernel, &state.error,
                                    launch->argument_names
                                        ? launch->argument_names[state.error.argument_index]
                                        : launch->argument_name,
                                    err);
}

const rg_backend rg_host_backend = {.describe_device = describe_device,
                                    .open = open_queue,
                                    .close = close_queue,
                                    .execute = execute};
