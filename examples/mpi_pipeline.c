/* Shares the batches of byte_pipeline among MPI ranks. Every rank reads the file and makes the same
 * shuffle, then takes every size-th batch, so only the totals cross the network. */
#include <inttypes.h>
#include <mpi.h>

#include "pipeline/pipeline.h"

#define MAX_DEVICES 32

static const char usage[] =
    "Usage: mpirun -n RANKS mpi_pipeline [FILE] [OPTION]...\n"
    "Shares byte_pipeline's batches among ranks; the result does not depend on their number.\n"
    "Unless --device is given, the ranks of a machine take its working GPUs in turn, or else\n"
    "its other OpenCL devices, or else the host. Every machine needs FILE at the same path.\n";

static bool is_device_usable(const char *selector)
{
    rg_context_options options = RG_CONTEXT_DEFAULTS;
    options.selector = selector;
    rg_context *ctx = NULL;
    const rg_status status = rg_context_create(&ctx, &options, NULL);
    rg_context_destroy(ctx);
    return status == RG_OK;
}

static const char *select_device(int local_rank)
{
    static rg_device_info devices[MAX_DEVICES];
    const int device_count = rg_devices(devices, MAX_DEVICES);
    for (int gpus_only = 1; gpus_only >= 0; gpus_only--) {
        int usable[MAX_DEVICES], count = 0;
        for (int i = 1; i < device_count && i < MAX_DEVICES; i++)
            if ((!gpus_only || devices[i].kind == RG_DEVICE_GPU) &&
                is_device_usable(devices[i].selector))
                usable[count++] = i;
        if (count > 0)
            return devices[usable[local_rank % count]].selector;
    }
    return "host";
}

static int get_local_rank(void)
{
    MPI_Comm machine;
    int rank = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &rank);
    MPI_Comm_free(&machine);
    return rank;
}

static rg_status run_rank_batches(pipeline *p, text *t, int rank, int size, totals *sum,
                                  rg_error *err)
{
    p->shard = &t->shard;
    for (int64_t batch = 0; text_read_shard(t);) {
        RG_TRY(prepare_shard(p, err));
        for (p->first = 0; p->first < p->blocks; p->first += p->settings->batch) {
            if (batch++ % size != rank)
                continue;
            RG_TRY(run_batch(p, err));
            RG_TRY(pipeline_add_totals(p, sum, err));
        }
    }
    return rg_finish(p->ctx, err);
}

static bool run_rank(const settings *s, int rank, int size, totals *sum)
{
    const int local_rank = get_local_rank();
    pipeline p;
    rg_error err = {RG_ERROR_MEMORY, "out of memory"};
    text *t = text_open(s->path, s->block);
    const char *device = s->device ? s->device : select_device(local_rank);
    bool ok = pipeline_create(&p, device, s, &err) == RG_OK && t &&
              run_rank_batches(&p, t, rank, size, sum, &err) == RG_OK;

    if (!ok) {
        fprintf(stderr, "mpi_pipeline: rank %d: %s\n", rank, err.message);
    } else if (t->error) {
        fprintf(stderr, "mpi_pipeline: rank %d: cannot read %s: %s\n", rank, s->path, t->error);
        ok = false;
    } else {
        printf("Rank %d of %d ran %" PRIu64 " batches on %s\n", rank, size, sum->batches,
               rg_context_device(p.ctx)->selector);
        fflush(stdout);
    }
    pipeline_destroy(&p);
    text_close(t);
    return ok;
}

int main(int argc, char **argv)
{
    settings s;
    const int exit_status = settings_parse(&s, argc, argv, usage);
    if (exit_status >= 0)
        return exit_status;

    int rank = 0, size = 1, threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    totals rank_totals = {0}, sum = {0};
    int ok = run_rank(&s, rank, size, &rank_totals);
    MPI_Allreduce(MPI_IN_PLACE, &ok, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    MPI_Reduce(&rank_totals, &sum, sizeof sum / sizeof sum.digest, MPI_UINT64_T, MPI_SUM, 0,
               MPI_COMM_WORLD);
    if (ok && rank == 0)
        print_totals(&sum);
    MPI_Finalize();
    return ok ? 0 : 1;
}
