/* ragged devices */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

#include "cli.h"

static const char help[] =
    "Usage: ragged devices [--json]\n"
    "Lists the host and every OpenCL device. Each is opened, and one that cannot be used is\n"
    "listed with the reason. The first column is the device's selector.\n\n"
    "  --json  print one JSON object\n";

void cli_print_device(const rg_device_info *d)
{
    printf("%-9s %s (%s, %d compute units)\n", d->selector, d->name, rg_device_kind_name(d->kind),
           d->compute_units);
    if (d->kind != RG_DEVICE_HOST)
        printf("          vendor:   %s\n"
               "          platform: %s\n"
               "          driver:   %s\n"
               "          limits:   buffers of %" PRId64 " MiB, %s\n",
               d->vendor, d->platform, d->driver, d->max_buffer_bytes >> 20,
               d->fp64 ? "float64" : "no float64");
}

static void print_json_field(const char *key, const char *text, const char *after)
{
    printf("\"%s\": ", key);
    if (text)
        cli_print_json_string(text);
    else
        printf("null");
    printf("%s", after);
}

static void print_json(const rg_device_info *d, const char *problem, bool last)
{
    printf("  {");
    print_json_field("selector", d->selector, ", ");
    print_json_field("name", d->name, ", ");
    print_json_field("vendor", d->vendor, ", ");
    print_json_field("platform", d->platform, ", ");
    print_json_field("driver", d->driver, ", ");
    print_json_field("kind", rg_device_kind_name(d->kind), ", ");
    printf("\"compute_units\": %d, \"max_buffer_bytes\": %" PRId64
           ", \"fp64\": %s, \"usable\": %s, ",
           d->compute_units, d->max_buffer_bytes, d->fp64 ? "true" : "false",
           problem ? "false" : "true");
    print_json_field("problem", problem, last ? "}\n" : "},\n");
}

int cli_run_devices(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {NULL, 0, NULL, 0}};
    bool json = false;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'j': json = true; break;
        case 'h': fputs(help, stdout); return CLI_OK;
        default: return CLI_USAGE;
        }
    }
    if (optind < argc)
        return cli_fail(CLI_USAGE, "devices takes no argument, but was given \"%s\"", argv[optind]);

    const rg_device_info *devices = NULL;
    const int count = cli_list_devices(&devices);
    if (json)
        printf("{\"devices\": [\n");
    for (int i = 0; i < count; i++) {
        rg_context *ctx = NULL;
        rg_error err;
        const bool usable = cli_create_strict_context(&ctx, devices[i].selector, &err) == RG_OK;
        rg_context_destroy(ctx);
        if (json) {
            print_json(&devices[i], usable ? NULL : err.message, i == count - 1);
        } else {
            cli_print_device(&devices[i]);
            if (!usable)
                printf("          CANNOT BE USED: %s\n", err.message);
        }
    }

    const char *problem = rg_devices_problem();
    if (json) {
        printf("], ");
        print_json_field("opencl_problem", problem, "}\n");
    } else if (problem) {
        printf("No OpenCL device: %s\n", problem);
    }
    return CLI_OK;
}
