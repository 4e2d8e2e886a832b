#include "settings.h"

#include <getopt.h>
#include <inttypes.h>
#include <ragged/ragged.h>
#include <stdio.h>
#include <stdlib.h>

/* The project's build points this at its own manual. */
#ifndef DEFAULT_TEXT
#define DEFAULT_TEXT "README.md"
#endif

#define MAX_BATCH_ELEMENTS (1 << 26) /* in a padded batch */

static const char options_help[] =
    "\n"
    "  FILE               lines are sentences, and blank lines end documents\n"
    "                     (default: libragged's manual)\n"
    "  --device SELECTOR  host, opencl, opencl:gpu, opencl:N, ...; see `ragged devices`\n"
    "  --rule RULE        sample:T, topk:K or topk_percent:P (default: topk_percent:0.2)\n"
    "  --block N          maximum bytes in a block (default: 512)\n"
    "  --batch N          blocks in a batch (default: 256)\n"
    "  --dim N            width of an embedding (default: 16)\n"
    "  --seed N           for the weights, the shuffle and sampling (default: 0)\n";

static bool parse_integer_option(int64_t *value, const char *option, int64_t low, int64_t high)
{
    char *end = NULL;
    *value = strtoll(optarg, &end, 10);
    if (end != optarg && !*end && *value >= low && *value <= high)
        return true;
    fprintf(stderr, "%s is \"%s\"; it must be an integer from %" PRId64 " to %" PRId64 "\n", option,
            optarg, low, high);
    return false;
}

static bool validate_settings(const settings *s)
{
    rg_error err;
    if (rg_boundary_rule_check(s->rule, &err) != RG_OK) {
        fprintf(stderr, "--rule: %s\n", err.message);
        return false;
    }
    const int64_t values = s->batch * s->block * s->dim;
    if (values > MAX_BATCH_ELEMENTS)
        fprintf(stderr, "--batch x --block x --dim is %" PRId64 "; the limit is %d\n", values,
                MAX_BATCH_ELEMENTS);
    return values <= MAX_BATCH_ELEMENTS;
}

int settings_parse(settings *s, int argc, char **argv, const char *usage)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'}, {"rule", required_argument, NULL, 'r'},
        {"block", required_argument, NULL, 'k'},  {"batch", required_argument, NULL, 'b'},
        {"dim", required_argument, NULL, 'w'},    {"seed", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},         {NULL, 0, NULL, 0},
    };
    *s = (settings){DEFAULT_TEXT, NULL, "topk_percent:0.2", 512, 256, 16, 0};
    bool ok = true;
    for (int option; ok && (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'd': s->device = optarg; break;
        case 'r': s->rule = optarg; break;
        case 'k': ok = parse_integer_option(&s->block, "--block", 3, 1 << 20); break;
        case 'b': ok = parse_integer_option(&s->batch, "--batch", 1, 1 << 16); break;
        case 'w': ok = parse_integer_option(&s->dim, "--dim", 1, 1024); break;
        case 's': ok = parse_integer_option(&s->seed, "--seed", 0, UINT32_MAX); break;
        case 'h': printf("%s%s", usage, options_help); return 0;
        default: ok = false;
        }
    }
    if (ok && optind < argc)
        s->path = argv[optind++];
    if (ok && optind < argc) {
        fprintf(stderr, "\"%s\" is a second FILE; give one\n", argv[optind]);
        ok = false;
    }
    if (ok && validate_settings(s))
        return -1;
    fprintf(stderr, "Try --help.\n");
    return 2;
}
