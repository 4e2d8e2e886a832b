/* ragged bench: checks each workload on each device, then times it. */
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

#define QUICK_DIVISOR 64
#define TIMING_SECONDS 0.2
#define MAX_TENSOR_BYTES 4e9

static const char help[] =
    "Usage: ragged bench [OPTION]... [NAME]...\n"
    "Times every workload, or those whose names contain a NAME, on device tensors.\n"
    "Each result is first compared with plain C on one thread. \"copy\" is the fastest plain\n"
    "copy with the same traffic, and \"limit\" is how near the workload comes to it.\n\n"
    "  --device SELECTOR  may be repeated (default: the host and every working OpenCL device)\n"
    "  --threads N        host threads\n"
    "  --seqlens LIST     lengths for pad, pad_left, unpad and position_ids, as `ragged seqlens`\n"
    "                     reads them; lengths past the list are drawn around its last\n"
    "  --mode MODE        of --seqlens: group (default) or batch\n"
    "  --batch N          sequences in those workloads (default: as many as a LIST of several\n"
    "                     has, or else each workload's own number)\n"
    "  --seed N           for the inputs (default: 0)\n"
    "  --quick            inputs 64 times smaller, for a dry run\n"
    "  --profile          also print the device time of each kernel on an OpenCL device\n"
    "  --json             print one JSON array\n"
    "  --list             print the workloads' names\n";

typedef struct session {
    int64_t size_divisor; /* QUICK_DIVISOR or 1 */
    int64_t seed, thread_count;
    const char *seqlens;
    rg_seqlens_mode mode;
    int64_t batch; /* 0 is each workload's own */
    bool json, list, profile;
    const char *selectors[CLI_MAX_DEVICES];
    int selector_count;

    rg_context *host; /* for the copy limit of the host and of CPU devices */
    rg_context *contexts[CLI_MAX_DEVICES];
    int context_count;
    int printed_count;
} session;

/* Rounds up, so that a size stays positive and a default stays 0. */
static void divide_size(int64_t *size, int64_t divisor)
{
    *size = (*size + divisor - 1) / divisor;
}

/* Decodes --seqlens into `*lengths`, which the caller frees. Prints the cause of a failure. */
static bool decode_lengths(const session *s, int32_t **lengths, const rg_test_case_options *options)
{
    const int64_t count = options->dimensions.sequence_count;
    const uint32_t seed = (uint32_t)s->seed;
    rg_seqlens_options seqlens_options = RG_SEQLENS_DEFAULTS;
    seqlens_options.seed = &seed;
    rg_error err;
    *lengths = calloc((size_t)count, sizeof **lengths);
    if (!*lengths)
        return cli_fail(false, "cannot allocate %d lengths", (int)count);
    if (rg_seqlens_decode_seqlen(*lengths, NULL, NULL, s->mode, (int32_t)count, s->seqlens,
                                 &seqlens_options, &err) != RG_OK)
        return cli_fail(false, "--seqlens: %s", err.message);
    return true;
}

static bool check_padded_size(const rg_test_case_options *options)
{
    const rg_test_case_size *size = &options->dimensions;
    double width = options->lengths ? 0 : (double)size->max_length;
    for (int64_t i = 0; options->lengths && i < size->sequence_count; i++)
        width = fmax(width, options->lengths[i]);
    const double bytes = (double)size->sequence_count * width * fmax((double)size->row_length, 1) *
                         rg_dtype_size(options->dtype);
    return bytes <= MAX_TENSOR_BYTES ||
           cli_fail(false, "the padded batch needs %.1f GB; the limit is %.0f GB", bytes / 1e9,
                    MAX_TENSOR_BYTES / 1e9);
}

/* Applies the command line to a workload. Prints the cause of a failure. */
static bool configure_case(const session *s, rg_test_case_options *options, int32_t **lengths,
                           const rg_workload *workload)
{
    *options = workload->options;
    options->seed = (uint64_t)s->seed;
    rg_test_case_size *size = &options->dimensions;
    const bool has_long_rows = size->row_length > size->row_count && size->max_length == 0;
    divide_size(has_long_rows ? &size->row_length : &size->row_count, s->size_divisor);
    divide_size(&size->index_count, s->size_divisor);
    divide_size(&size->sequence_count, s->size_divisor);
    if (size->max_length == 0 || workload->host_only)
        return true;
    if (s->batch)
        size->sequence_count = s->batch;
    if (s->seqlens && !decode_lengths(s, lengths, options))
        return false;
    options->lengths = *lengths;
    return check_padded_size(options);
}

static rg_status run_test_case(void *test_case, rg_error *err)
{
    return rg_test_case_run(test_case, err);
}

static rg_status measure_test_case(rg_context *ctx, bench_result *result, rg_test_case *test_case,
                                   double duration, rg_error *err)
{
    snprintf(result->description, sizeof result->description, "%s",
             rg_test_case_get_description(test_case));
    result->traffic = rg_test_case_get_traffic(test_case);
    const rg_stats before = rg_context_stats(ctx);
    RG_TRY(rg_test_case_run(test_case, err));
    const rg_stats after = rg_context_stats(ctx);
    result->launches = after.launches - before.launches;
    result->waits = after.waits - before.waits;
    return bench_measure_call(ctx, &result->seconds, run_test_case, test_case, duration, err);
}

/* Checks the case on `ctx`, then times it. A wrong result is RG_ERROR_DEVICE. */
static rg_status measure_on_device(const session *s, rg_context *ctx, bench_result *result,
                                   const rg_test_case_options *options, rg_error *err)
{
    const double duration = TIMING_SECONDS / (double)s->size_divisor;
    rg_test_case *test_case = NULL;
    rg_self_test_report report;
    RG_TRY(rg_test_case_create(ctx, &test_case, &report, options, err));
    rg_status status;
    if (report.verdict == RG_VERDICT_PASSED) {
        status = measure_test_case(ctx, result, test_case, duration, err);
        if (status == RG_OK && s->profile && result->is_opencl)
            status = bench_profile_kernels(ctx, &result->profile, test_case, err);
    } else {
        const bool is_wrong = report.verdict == RG_VERDICT_FAILED;
        status = is_wrong ? RG_ERROR_DEVICE : RG_ERROR_UNSUPPORTED;
        snprintf(err->message, sizeof err->message, "%s%.*s", is_wrong ? "WRONG RESULT: " : "",
                 (int)sizeof err->message - 16, report.reason);
    }
    rg_test_case_destroy(test_case);
    RG_TRY(status);
    const bool uses_host_memory = rg_context_device(ctx)->kind == RG_DEVICE_CPU;
    return bench_measure_copy(uses_host_memory ? s->host : ctx, &result->copy_seconds,
                              result->traffic, duration, err);
}

/* Returns an exit status. An operation that a device does not support is printed, and passes. */
static int run_workload(session *s, const rg_workload *workload)
{
    rg_test_case_options options;
    int32_t *lengths = NULL;
    int exit_status = configure_case(s, &options, &lengths, workload) ? CLI_OK : CLI_USAGE;
    double host_seconds = 0;
    for (int i = 0; exit_status != CLI_USAGE && i < s->context_count; i++) {
        const rg_device_info *device = rg_context_device(s->contexts[i]);
        bench_result result = {.workload = workload->name,
                               .selector = device->selector,
                               .host_seconds = host_seconds,
                               .is_opencl = device->kind != RG_DEVICE_HOST};
        if (workload->host_only && result.is_opencl)
            continue;
        rg_error err;
        const rg_status status = measure_on_device(s, s->contexts[i], &result, &options, &err);
        result.problem = status == RG_OK ? NULL : err.message;
        if (status != RG_OK && status != RG_ERROR_UNSUPPORTED)
            exit_status = CLI_FAILED;
        if (!result.is_opencl)
            host_seconds = result.seconds;
        if (s->json)
            bench_print_json(&result, s->printed_count++ == 0);
        else
            bench_print_row(&result);
        fflush(stdout);
    }
    free(lengths);
    return exit_status;
}

static bool create_contexts(session *s)
{
    rg_error err;
    rg_context_options options = RG_CONTEXT_DEFAULTS;
    options.selector = "host";
    options.threads = (int)s->thread_count;
    options.strict = true;
    options.profiling = s->profile;
    if (rg_context_create(&s->host, &options, &err) != RG_OK)
        return cli_fail(false, "%s", err.message);

    const rg_device_info *devices = NULL;
    const int count = s->selector_count ? s->selector_count : cli_list_devices(&devices);
    for (int i = 0; i < count; i++) {
        options.selector = devices ? devices[i].selector : s->selectors[i];
        if (rg_context_create(&s->contexts[s->context_count], &options, &err) == RG_OK)
            s->context_count++;
        else if (devices)
            cli_fail(CLI_OK, "skipping %s: %s", options.selector, err.message);
        else
            return cli_fail(false, "%s", err.message);
    }
    return true;
}

static int run_session(session *s, char *const *filters, int filter_count)
{
    if (s->json) {
        printf("[");
    } else {
        for (int i = 0; i < s->context_count; i++)
            cli_print_device(rg_context_device(s->contexts[i]));
        bench_print_header();
    }
    int exit_status = CLI_OK;
    const rg_workload *workload = NULL;
    for (int i = 0; exit_status != CLI_USAGE && (workload = rg_workload_get(i)); i++) {
        const int status = cli_name_matches(workload->name, filters, filter_count)
                               ? run_workload(s, workload)
                               : CLI_OK;
        if (status != CLI_OK)
            exit_status = status;
    }
    if (s->json)
        printf("\n]\n");
    return exit_status;
}

static bool parse_option(session *s, int option)
{
    rg_error err;
    switch (option) {
    case 'd':
        if (s->selector_count == CLI_MAX_DEVICES)
            return cli_fail(false, "--device is given over %d times", CLI_MAX_DEVICES);
        s->selectors[s->selector_count++] = optarg;
        return true;
    case 'm':
        return rg_seqlens_mode_parse(&s->mode, optarg, &err) == RG_OK ||
               cli_fail(false, "--mode: %s", err.message);
    case 't': return cli_parse_integer(&s->thread_count, "--threads", optarg, 1, 1024);
    case 'b': return cli_parse_integer(&s->batch, "--batch", optarg, 1, 1 << 24);
    case 's': return cli_parse_integer(&s->seed, "--seed", optarg, 0, UINT32_MAX);
    case 'l': s->seqlens = optarg; return true;
    case 'q': s->size_divisor = QUICK_DIVISOR; return true;
    case 'p': s->profile = true; return true;
    case 'j': s->json = true; return true;
    case 'n': s->list = true; return true;
    default: return false;
    }
}

/* Counts the workloads that match the filters, and with `print` lists them. */
static int count_workloads(char *const *filters, int filter_count, bool print)
{
    int count = 0;
    const rg_workload *workload = NULL;
    for (int i = 0; (workload = rg_workload_get(i)); i++) {
        const bool matches = cli_name_matches(workload->name, filters, filter_count);
        count += matches;
        if (matches && print)
            puts(workload->name);
    }
    return count;
}

int cli_run_bench(int argc, char **argv)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'},  {"threads", required_argument, NULL, 't'},
        {"seqlens", required_argument, NULL, 'l'}, {"mode", required_argument, NULL, 'm'},
        {"batch", required_argument, NULL, 'b'},   {"seed", required_argument, NULL, 's'},
        {"quick", no_argument, NULL, 'q'},         {"profile", no_argument, NULL, 'p'},
        {"json", no_argument, NULL, 'j'},          {"list", no_argument, NULL, 'n'},
        {"help", no_argument, NULL, 'h'},          {NULL, 0, NULL, 0},
    };
    session s = {.size_divisor = 1, .mode = RG_SEQLENS_GROUP};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(help, stdout);
            return CLI_OK;
        }
        if (!parse_option(&s, option))
            return CLI_USAGE;
    }
    for (int i = optind; i < argc; i++)
        if (count_workloads(argv + i, 1, false) == 0)
            return cli_fail(CLI_USAGE, "no workload's name contains \"%s\"; try --list", argv[i]);
    if (s.seqlens && !s.batch && cli_count_list_items(s.seqlens) > 1)
        s.batch = cli_count_list_items(s.seqlens);
    if (s.list) {
        count_workloads(argv + optind, argc - optind, true);
        return CLI_OK;
    }

    const int exit_status =
        create_contexts(&s) ? run_session(&s, argv + optind, argc - optind) : CLI_FAILED;
    for (int i = 0; i < s.context_count; i++)
        rg_context_destroy(s.contexts[i]);
    rg_context_destroy(s.host);
    return exit_status;
}
