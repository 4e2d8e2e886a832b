/* ragged check */
#include <getopt.h>
#include <ragged/selftest.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "cli.h"

static const char help[] =
    "Usage: ragged check [OPTION]... [NAME]...\n"
    "Runs every operation, or those whose names contain a NAME, on a device and in plain C, and\n"
    "prints a report for a bug tracker. Exits with 1 on a wrong result or a device that fails.\n\n"
    "  --device SELECTOR  the device (default: the host and every OpenCL device)\n"
    "  --dtype TYPE       the type of the values, or \"all\" (default: float32)\n"
    "  --quick            only the smallest size of each operation, for simulators\n"
    "  --strict           a fallback to plain C is a failure too\n";

typedef struct request {
    const char *device;
    int first_dtype, last_dtype;
    bool strict;
    rg_self_test_options options;
    char **names;
    int name_count;
} request;

/* The worst verdict among the requested types, with its type before the reason. */
static rg_self_test_report test_operation(rg_context *ctx, const char *operation, const request *r)
{
    rg_self_test_report worst = {RG_VERDICT_PASSED, ""};
    const bool several = r->first_dtype < r->last_dtype;
    for (int dtype = r->first_dtype; dtype <= r->last_dtype; dtype++) {
        if (several && !rg_operation_takes(operation, (rg_dtype)dtype))
            continue;
        rg_self_test_report report;
        rg_error err;
        const bool ran =
            rg_self_test(ctx, &report, operation, (rg_dtype)dtype, &r->options, &err) == RG_OK;
        const rg_verdict verdict = ran ? report.verdict : RG_VERDICT_FAILED;
        if (verdict > worst.verdict) {
            worst.verdict = verdict;
            snprintf(worst.reason, sizeof worst.reason, "%.16s: %.1000s",
                     rg_dtype_name((rg_dtype)dtype), ran ? report.reason : err.message);
        }
    }
    return worst;
}

static bool check_context(rg_context *ctx, const request *r)
{
    const double start = cli_get_seconds();
    int counts[RG_VERDICT_FAILED + 1] = {0};
    const char *operation = NULL;
    for (int i = 0; (operation = rg_operation_name(i)); i++) {
        if (!cli_name_matches(operation, r->names, r->name_count))
            continue;
        /* The name is flushed first, so that it is visible if the driver crashes or hangs. */
        printf("  %-27s", operation);
        fflush(stdout);
        const rg_self_test_report report = test_operation(ctx, operation, r);
        printf("%s%s%s\n", rg_verdict_name(report.verdict), report.reason[0] ? ": " : "",
               report.reason);
        counts[report.verdict]++;
    }
    const rg_stats stats = rg_context_stats(ctx);
    printf("%s: %d passed, %d fell back, %d failed in %.1f s (%d programs built in %.1f s)\n",
           rg_context_device(ctx)->selector, counts[RG_VERDICT_PASSED],
           counts[RG_VERDICT_FELL_BACK], counts[RG_VERDICT_FAILED], cli_get_seconds() - start,
           (int)stats.programs_built, stats.build_seconds);
    return counts[RG_VERDICT_FAILED] == 0 && !(r->strict && counts[RG_VERDICT_FELL_BACK]);
}

/* `listed` describes the device, when that is known before it has a context. */
static bool check_device(const char *selector, const rg_device_info *listed, const request *r)
{
    rg_context *ctx = NULL;
    rg_error err;
    bool ok = cli_create_strict_context(&ctx, selector, &err) == RG_OK;
    printf("\n");
    if (ok || listed)
        cli_print_device(ok ? rg_context_device(ctx) : listed);
    if (ok)
        ok = check_context(ctx, r);
    else
        printf("%s cannot be used: %s\n", selector, err.message);
    rg_context_destroy(ctx);
    return ok;
}

static bool parse_dtype(request *r, const char *text)
{
    r->first_dtype = 0;
    r->last_dtype = RG_DTYPE_COUNT - 1;
    for (int dtype = 0; dtype < RG_DTYPE_COUNT; dtype++)
        if (!strcasecmp(text, rg_dtype_name((rg_dtype)dtype)))
            r->first_dtype = r->last_dtype = dtype;
    if (r->first_dtype == r->last_dtype || !strcasecmp(text, "all"))
        return true;
    cli_fail(CLI_USAGE, "--dtype is \"%s\"; it must be \"all\" or a type such as int64 or bfloat16",
             text);
    return false;
}

static bool matches_an_operation(char *const *filter)
{
    const char *operation = NULL;
    for (int i = 0; (operation = rg_operation_name(i)); i++)
        if (cli_name_matches(operation, filter, 1))
            return true;
    return false;
}

/* The variables that change which code runs belong in a bug report. */
static void print_environment(void)
{
    static const char *const names[] = {"RAGGED_KERNELS", "RAGGED_ISA", "RAGGED_THREADS",
                                        "RAGGED_GROUP_SIZE", "RAGGED_TASK_BYTES"};
    for (size_t i = 0; i < CLI_COUNT(names); i++) {
        const char *value = getenv(names[i]);
        if (value)
            printf("%s=%s\n", names[i], value);
    }
}

int cli_run_check(int argc, char **argv)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'}, {"dtype", required_argument, NULL, 't'},
        {"quick", no_argument, NULL, 'q'},        {"strict", no_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},         {NULL, 0, NULL, 0},
    };
    request r = {NULL, RG_FLOAT32, RG_FLOAT32, false, RG_SELF_TEST_DEFAULTS, NULL, 0};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'd': r.device = optarg; break;
        case 'q': r.options.quick = true; break;
        case 's': r.strict = true; break;
        case 't':
            if (!parse_dtype(&r, optarg))
                return CLI_USAGE;
            break;
        case 'h': fputs(help, stdout); return CLI_OK;
        default: return CLI_USAGE;
        }
    }
    r.names = argv + optind;
    r.name_count = argc - optind;
    for (int i = 0; i < r.name_count; i++)
        if (!matches_an_operation(&r.names[i]))
            return cli_fail(CLI_USAGE, "no operation's name contains \"%s\"", r.names[i]);

    printf("libragged %s, %d-bit\n", rg_version(), (int)(8 * sizeof(void *)));
    print_environment();
    if (r.device)
        return check_device(r.device, NULL, &r) ? CLI_OK : CLI_FAILED;

    const rg_device_info *devices = NULL;
    const int count = cli_list_devices(&devices);
    bool ok = true;
    for (int i = 0; i < count; i++)
        ok = check_device(devices[i].selector, &devices[i], &r) && ok;
    if (count == 1)
        printf("\nNo OpenCL device: %s\n", rg_devices_problem());
    return ok ? CLI_OK : CLI_FAILED;
}
