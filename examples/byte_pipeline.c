/* Runs a text file through the stages of pipeline/stages.c on the host and on OpenCL devices, side
 * by side, timing each stage and comparing its results. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "pipeline/pipeline.h"

#define MAX_DEVICES 32
#define EXCERPT_BYTES 64
/* Scores are compared as probabilities: the logarithm magnifies rounding without limit near 0. */
#define TOLERANCE 1e-5

static const char usage[] =
    "Usage: byte_pipeline [FILE] [OPTION]...\n"
    "The front end of a byte-level language model. It runs on the host and on every working\n"
    "OpenCL device, or on --device, and exits with 1 if a device disagrees with the host.\n";

enum { SLICE, SHUFFLE, GATHER, EMBED, SCORE, SELECT, MIX, TILE, STAGE_COUNT };

/* clang-format off */
#define RESULT(field) {#field, offsetof(pipeline, field)}
/* clang-format on */

static const struct stage {
    const char *name;
    stage_function *run;
    struct result {
        const char *name;
        size_t offset;
    } results[4];
} stages[STAGE_COUNT] = {
    {"slice and upload", slice_blocks, {RESULT(origins)}},
    {"shuffle", shuffle_blocks, {RESULT(shuffled)}},
    {"gather batch", gather_batch, {RESULT(tokens), RESULT(offsets), RESULT(valid)}},
    {"embed and unpad", embed_bytes, {RESULT(hidden)}},
    {"score boundaries", score_boundaries, {RESULT(scores)}},
    {"select boundaries", select_boundaries, {RESULT(boundaries)}},
    {"pool, expand, add", mix_chunks, {RESULT(chunks), RESULT(expanded)}},
    {"tile", tile_batch, {RESULT(tiles)}},
};

/* The pipeline on one device. */
typedef struct device_run {
    pipeline p;
    bool is_warmed_up[STAGE_COUNT];
    double seconds[STAGE_COUNT], warm_up_seconds;
    double score_error;
    char difference[160]; /* the first difference from the host */
} device_run;

typedef struct job {
    device_run runs[MAX_DEVICES]; /* the host first */
    int count;
    totals sum;
    char excerpt[5 * EXCERPT_BYTES + 1];
    int64_t excerpt_sentence;
} job;

static double get_seconds(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec * 1e-9;
}

static const char *get_selector(const device_run *run)
{
    return rg_context_device(run->p.ctx)->selector;
}

static rg_status add_device(job *j, const char *device, const settings *s, rg_error *err)
{
    pipeline *p = &j->runs[j->count].p;
    const rg_status status = pipeline_create(p, device, s, err);
    if (status == RG_OK && (j->count == 0 || rg_context_device(p->ctx)->kind != RG_DEVICE_HOST))
        j->count++;
    else
        pipeline_destroy(p);
    return status;
}

static rg_status add_devices(job *j, const settings *s, rg_error *err)
{
    RG_TRY(add_device(j, "host", s, err));
    if (s->device)
        return add_device(j, s->device, s, err);

    static rg_device_info devices[MAX_DEVICES];
    const int count = rg_devices(devices, MAX_DEVICES);
    if (count == 1)
        printf("No OpenCL device, so only plain C runs: %s\n", rg_devices_problem());
    for (int i = 1; i < count && i < MAX_DEVICES; i++)
        if (add_device(j, devices[i].selector, s, err) != RG_OK)
            printf("Skipping %s: %s\n", devices[i].selector, err->message);
    return RG_OK;
}

/* A stage's first run is a warm-up, since drivers finish compiling at a kernel's first launch. */
static rg_status time_stage(device_run *run, int stage, rg_error *err)
{
    for (bool timed = false; !timed; run->is_warmed_up[stage] = true) {
        timed = run->is_warmed_up[stage];
        const double start = get_seconds(),
                     initial_build_seconds = rg_context_stats(run->p.ctx).build_seconds;
        RG_TRY(stages[stage].run(&run->p, err));
        RG_TRY(rg_finish(run->p.ctx, err));
        const double elapsed = get_seconds() - start;
        const double excluded =
            timed ? rg_context_stats(run->p.ctx).build_seconds - initial_build_seconds : elapsed;
        run->warm_up_seconds += excluded;
        run->seconds[stage] += elapsed - excluded;
    }
    return RG_OK;
}

/* The first element that differs, or `count`. */
static int64_t find_first_difference(const char *actual, const char *expected, int64_t count,
                                     size_t size)
{
    if (memcmp(actual, expected, (size_t)count * size) == 0)
        return count;
    size_t index = 0;
    while (actual[index] == expected[index])
        index++;
    return (int64_t)(index / size);
}

static int64_t find_first_score_mismatch(device_run *run, const float *actual,
                                         const float *expected, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const double error =
            actual[i] == expected[i] ? 0 : fabs(exp((double)actual[i]) - exp((double)expected[i]));
        if (!(error <= TOLERANCE))
            return i;
        run->score_error = fmax(run->score_error, error);
    }
    return count;
}

static rg_status compare_with_host(device_run *run, const pipeline *host, const struct result *r,
                                   rg_error *err)
{
    const rg_tensor *device_tensor = (const rg_tensor *)((const char *)&run->p + r->offset);
    const rg_tensor *host_tensor = (const rg_tensor *)((const char *)host + r->offset);
    const int64_t count = rg_tensor_elements(host_tensor);
    const bool scores = device_tensor == &run->p.scores;

    void *actual = NULL;
    rg_status status = pipeline_read(&run->p, &actual, device_tensor, err);
    if (status == RG_OK && !run->difference[0]) {
        const void *expected = (const char *)host_tensor->data + host_tensor->offset;
        const int64_t index =
            scores ? find_first_score_mismatch(run, actual, expected, count)
                   : find_first_difference(actual, expected, count,
                                           (size_t)rg_dtype_size(device_tensor->dtype));
        if (index < count)
            snprintf(run->difference, sizeof run->difference,
                     "%s, element %" PRId64 ", in the batch at block %" PRId64
                     " of the shard at sentence %" PRId64,
                     r->name, index, host->first, host->shard->first_sentence + 1);
    }
    free(actual);
    /* Later stages start from the same scores, so that they must agree bit for bit. */
    if (status == RG_OK && scores)
        status = rg_copy(run->p.ctx, device_tensor, host_tensor, err);
    return status;
}

/* Runs stages [from, to] on each device. */
static rg_status run_stages(job *j, int from, int to, const shard *s, int64_t first, rg_error *err)
{
    for (device_run *run = j->runs; run < j->runs + j->count; run++) {
        run->p.shard = s;
        run->p.first = first;
        for (int stage = from; stage <= to; stage++) {
            rg_status status = time_stage(run, stage, err);
            for (const struct result *r = stages[stage].results; run > j->runs && r->name; r++)
                if (status == RG_OK)
                    status = compare_with_host(run, &j->runs[0].p, r, err);
            if (status != RG_OK) {
                fprintf(stderr, "byte_pipeline: \"%s\" failed on %s\n", stages[stage].name,
                        get_selector(run));
                return status;
            }
        }
    }
    return RG_OK;
}

/* The start of a block's first sentence; returns its length. */
static int get_sentence_prefix(const pipeline *p, int64_t row, const unsigned char **bytes)
{
    *bytes = (const unsigned char *)p->tokens.data + row * p->settings->block;
    int length = 0;
    while (length < EXCERPT_BYTES && length < p->host_lengths[p->first + row] &&
           (*bytes)[length] != '\n')
        length++;
    return length;
}

/* Of the sentences that start the host's blocks, marks the one that looks most like prose. */
static void format_excerpt(job *j)
{
    const pipeline *p = &j->runs[0].p;
    const unsigned char *bytes = NULL;
    int64_t row = 0;
    for (int i = 0, max_letters = 0; i < p->rows; i++) {
        int letters = 0;
        for (int index = get_sentence_prefix(p, i, &bytes); index-- > 0;)
            letters += islower(bytes[index]) != 0;
        if (letters > max_letters) {
            max_letters = letters;
            row = i;
        }
    }
    const int64_t *origin = (int64_t *)p->origins.data + 3 * (int64_t)p->host_order[p->first + row];
    j->excerpt_sentence = p->shard->first_sentence + origin[0] + 1;

    const int length = get_sentence_prefix(p, row, &bytes);
    const bool *boundaries = (bool *)p->boundaries.data + ((int32_t *)p->offsets.data)[row];
    char *cursor = j->excerpt;
    for (int i = 0; i < length; i++) {
        const bool is_printable = bytes[i] >= ' ' && bytes[i] <= '~' && bytes[i] != '|';
        cursor += snprintf(cursor, 6, is_printable ? "%s%c" : "%s\\x%02x", boundaries[i] ? "|" : "",
                           bytes[i]);
    }
}

static void show_progress(const text *t, int64_t read_before, double shard_fraction)
{
    const double done = (double)read_before + shard_fraction * (double)(t->consumed - read_before);
    fprintf(stderr, "\r%.1f MB", done / 1e6);
    if (t->size > 0)
        fprintf(stderr, " of %.1f (%.0f%%)", (double)t->size / 1e6, 100 * done / (double)t->size);
}

static rg_status run_file(job *j, text *t, bool progress, rg_error *err)
{
    const pipeline *host = &j->runs[0].p;
    for (int64_t read_before = 0; text_read_shard(t); read_before = t->consumed) {
        RG_TRY(run_stages(j, SLICE, SHUFFLE, &t->shard, 0, err));
        for (int64_t first = 0; first < host->blocks; first += host->settings->batch) {
            if (progress)
                show_progress(t, read_before, (double)first / (double)host->blocks);
            RG_TRY(run_stages(j, GATHER, TILE, &t->shard, first, err));
            if (j->sum.batches == 0)
                format_excerpt(j);
            RG_TRY(pipeline_add_totals(host, &j->sum, err));
        }
    }
    return RG_OK;
}

static void print_times(const device_run *run, uint64_t bytes)
{
    const rg_device_info *device = rg_context_device(run->p.ctx);
    printf("\n%s: %s\n  %-20s %10s %10s\n", device->selector, device->name, "stage", "ms",
           "MB/s of text");
    double total = 0;
    for (int stage = 0; stage <= STAGE_COUNT; stage++) {
        const double seconds = stage < STAGE_COUNT ? run->seconds[stage] : total;
        printf("  %-20s %10.2f %12.1f\n", stage < STAGE_COUNT ? stages[stage].name : "all stages",
               seconds * 1e3, (double)bytes / 1e6 / fmax(seconds, 1e-9));
        total += seconds;
    }
    printf("  %-20s %10.2f   not counted above\n",
           device->kind == RG_DEVICE_HOST ? "warm-up" : "kernel builds",
           run->warm_up_seconds * 1e3);
}

/* Returns whether every device agrees with the host. */
static bool print_report(const job *j, const settings *s)
{
    if (j->sum.batches == 0) {
        printf("%s holds no text, so there is nothing to batch.\n", s->path);
        print_totals(&j->sum);
        return true;
    }
    for (int i = 0; i < j->count; i++)
        print_times(&j->runs[i], j->sum.bytes);
    printf("\nSentence %" PRId64 ", with | before each boundary of rule %s.\n"
           "The weights are untrained (seed %" PRId64
           "), so the positions are arbitrary.\n  %s\n\n",
           j->excerpt_sentence, s->rule, s->seed, j->excerpt);
    print_totals(&j->sum);

    bool agree = true;
    for (const device_run *run = j->runs + 1; run < j->runs + j->count; run++) {
        agree = agree && !run->difference[0];
        if (run->difference[0])
            printf("%s DISAGREES with the host, first in %s.\n", get_selector(run),
                   run->difference);
        else
            printf("%s agrees with the host: boundary probabilities within %.2g, all else bit for "
                   "bit.\n",
                   get_selector(run), run->score_error);
    }
    return agree;
}

int main(int argc, char **argv)
{
    settings s;
    const int exit_status = settings_parse(&s, argc, argv, usage);
    if (exit_status >= 0)
        return exit_status;

    static job j;
    rg_error err = {RG_ERROR_MEMORY, "out of memory"};
    text *t = text_open(s.path, s.block);
    rg_status status = t ? RG_OK : err.status;
    if (t && !t->error)
        status = add_devices(&j, &s, &err);
    if (status == RG_OK && !t->error) {
        const bool progress = isatty(STDERR_FILENO);
        status = run_file(&j, t, progress, &err);
        if (progress)
            fprintf(stderr, "\r%40s\r", "");
    }

    bool ok = false;
    if (status != RG_OK)
        fprintf(stderr, "byte_pipeline: %s\n", err.message);
    else if (t->error)
        fprintf(stderr, "byte_pipeline: cannot read %s: %s\n", s.path, t->error);
    else
        ok = print_report(&j, &s);

    for (int i = 0; i < j.count; i++)
        pipeline_destroy(&j.runs[i].p);
    text_close(t);
    return ok ? 0 : 1;
}
