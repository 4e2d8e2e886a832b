/* A context's thread pool. The caller starts on a job at once, and waits only for the workers that
 * have joined it. An OpenMP region instead waits for all of its threads, which costs a time slice
 * of several milliseconds whenever another process occupies one of their cores, and deadlocks in a
 * child forked from a process that used OpenMP. */
#ifndef RG_HOST_WORKERS_H
#define RG_HOST_WORKERS_H

#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* A thread's rounding mode and flush-to-zero flags (MXCSR on x86, FPCR on aarch64). Every thread
 * of a job needs the caller's, or the result would depend on which thread ran which task. */
typedef struct rg_float_environment {
    fenv_t state;
} rg_float_environment;

void rg_capture_float_environment(rg_float_environment *environment);
void rg_apply_float_environment(const rg_float_environment *environment);

typedef struct rg_workers {
    atomic_bool is_busy; /* one caller owns the pool; concurrent callers run single-threaded */
    _Atomic(const struct rg_worker_job *) job;
    atomic_uint generation; /* incremented for each job, and to stop */
    atomic_int active_count, sleeping_count;
    atomic_bool is_stopping;
    pthread_mutex_t mutex;
    pthread_cond_t job_posted;
    int thread_count;
    pthread_t *threads;
} rg_workers;

/* `workers` must be zeroed. Threads are created by the first job that needs them. */
void rg_workers_init(rg_workers *workers);
void rg_workers_stop(rg_workers *workers);

/* Calls function(argument, 0) on the calling thread, and on about thread_count - 1 workers if they
 * arrive before that call returns, all in the caller's floating-point environment. Only spinning
 * workers join unless `wake_workers` is set. Any single call must be able to complete the job. */
void rg_workers_run(rg_workers *workers, int thread_count, bool wake_workers,
                    void (*function)(void *argument, int index), void *argument);

#endif
