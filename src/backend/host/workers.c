#include "config.h"

#include "backend/host/workers.h"

#include "backend/backend.h"
#include "base/system.h"

#include <sched.h>
#include <stdlib.h>

/* Longer than the gap between the launches of a call, or between calls in a loop. */
#define SPIN_SECONDS 200e-6

struct rg_worker_job {
    void (*function)(void *argument, int index);
    void *argument;
    rg_float_environment float_environment;
};

void rg_capture_float_environment(rg_float_environment *environment)
{
    fegetenv(&environment->state);
}

void rg_apply_float_environment(const rg_float_environment *environment)
{
    fesetenv(&environment->state);
}

static void pause_cpu(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#endif
}

/* Spins, then sleeps, until the pool's generation differs from `generation`. */
static void wait_for_job(rg_workers *workers, unsigned generation)
{
    const double deadline = rg_get_seconds() + SPIN_SECONDS;
    for (unsigned iteration = 1;
         workers->generation == generation && (iteration % 64 || rg_get_seconds() < deadline);
         iteration++)
        pause_cpu();
    if (workers->generation != generation)
        return;
    pthread_mutex_lock(&workers->mutex);
    workers->sleeping_count++;
    while (workers->generation == generation)
        pthread_cond_wait(&workers->job_posted, &workers->mutex);
    workers->sleeping_count--;
    pthread_mutex_unlock(&workers->mutex);
}

static void *run_worker(void *argument)
{
    rg_workers *workers = argument;
    rg_reset_thread_affinity();
    for (unsigned generation = workers->generation; !workers->is_stopping;
         generation = workers->generation) {
        /* Incremented before the load, so that the job's stack frame outlives this access. */
        workers->active_count++;
        const struct rg_worker_job *job = workers->job;
        if (job) {
            rg_apply_float_environment(&job->float_environment);
            job->function(job->argument, 0);
        }
        workers->active_count--;
        wait_for_job(workers, generation);
    }
    return NULL;
}

static void signal_workers(rg_workers *workers, int count)
{
    /* After this, a worker that read the old generation is inside pthread_cond_wait. */
    pthread_mutex_lock(&workers->mutex);
    pthread_mutex_unlock(&workers->mutex);
    for (int i = 0; i < count; i++)
        pthread_cond_signal(&workers->job_posted);
}

/* If malloc or pthread_create fails, continues with the workers already started. */
static void spawn_workers(rg_workers *workers, int count)
{
    if (!workers->threads)
        workers->threads = malloc(RG_MAX_THREADS * sizeof(pthread_t));
    while (workers->threads && workers->thread_count < count &&
           pthread_create(&workers->threads[workers->thread_count], NULL, run_worker, workers) == 0)
        workers->thread_count++;
}

void rg_workers_run(rg_workers *workers, int thread_count, bool wake_workers,
                    void (*function)(void *argument, int index), void *argument)
{
    if (atomic_exchange(&workers->is_busy, true)) {
        function(argument, 0);
        return;
    }
    struct rg_worker_job job = {.function = function, .argument = argument};
    rg_capture_float_environment(&job.float_environment);
    workers->job = &job;
    workers->generation++;
    if (wake_workers && workers->sleeping_count > 0)
        signal_workers(workers, thread_count - 1);
    if (wake_workers)
        spawn_workers(workers, thread_count - 1);
    function(argument, 0);
    workers->job = NULL;
    for (unsigned iteration = 1; workers->active_count > 0; iteration++) {
        pause_cpu();
        if (iteration % 1024 == 0)
            sched_yield();
    }
    workers->is_busy = false;
}

void rg_workers_init(rg_workers *workers)
{
    pthread_mutex_init(&workers->mutex, NULL);
    pthread_cond_init(&workers->job_posted, NULL);
}

void rg_workers_stop(rg_workers *workers)
{
    /* A forked child creates no threads: its thread_count refers to the parent's. */
    if (rg_get_fork_count() == 0) {
        workers->is_stopping = true;
        workers->generation++;
        signal_workers(workers, workers->thread_count);
        for (int i = 0; i < workers->thread_count; i++)
            pthread_join(workers->threads[i], NULL);
        pthread_cond_destroy(&workers->job_posted);
        pthread_mutex_destroy(&workers->mutex);
    }
    free(workers->threads);
}
