/* ragged seqlens: decodes a specification of sequence lengths. */
#include "cli.h"
#include "positionals.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char help[] =
    "Usage: ragged seqlens [OPTION]... Q [K [K_PAD]]\n"
    "Decode query, key and padded key lengths, and print them with their starts.\n"
    "Each list is integers separated by commas, such as 3,4,5.\n"
    "\n"
    "  -m, --mode MODE       group (the default): a length for each sequence, and those\n"
    "                        past the lists are drawn around the last;\n"
    "                        batch: one length for all\n"
    "  -b, --batch N         the number of sequences (default: as many as Q lists)\n"
    "  -q, --q LIST          Q\n"
    "  -k, --k LIST          K: as many values as Q; -1 (the default) takes Q's\n"
    "  -p, --k-pad LIST      K_PAD: one value or as many as Q; -1 (the default) is none\n"
    "      --k-min N         the minimum key length (default 0)\n"
    "      --append-kvcache  batch mode: draw each key length but the first up to K\n"
    "  -s, --seed N          0 to 4294967295 (default: from the system)\n"
    "      --json            print one JSON object\n"
    "  -h, --help            print this help\n"
    "\n"
    "Example: ragged seqlens --batch 6 --seed 1 100,200\n";

typedef struct request {
    rg_seqlens_mode mode;
    int64_t batch;
    uint32_t seed;
    const char *q;
    rg_seqlens_options options;
    bool json, help;
} request;

static bool parse_option(request *r, int option)
{
    rg_error err;
    int64_t number = 0;
    bool ok = true;
    switch (option) {
    case 'm':
        ok = rg_seqlens_mode_parse(&r->mode, optarg, &err) == RG_OK;
        if (!ok)
            cli_fail(CLI_USAGE, "%s", err.message);
        break;
    case 'b': ok = cli_parse_integer(&r->batch, "--batch", optarg, 1, INT32_MAX); break;
    case 'q': r->q = optarg; break;
    case 'k': r->options.k = optarg; break;
    case 'p': r->options.k_pad = optarg; break;
    case 'n':
        ok = cli_parse_integer(&number, "--k-min", optarg, 0, INT32_MAX);
        r->options.k_min = (int32_t)number;
        break;
    case 'a': r->options.append_kvcache = true; break;
    case 's':
        ok = cli_parse_integer(&number, "--seed", optarg, 0, UINT32_MAX);
        r->seed = (uint32_t)number;
        r->options.seed = &r->seed;
        break;
    case 'j': r->json = true; break;
    case 'h': r->help = true; break;
    default: ok = false;
    }
    return ok;
}

static int parse_request(request *r, int argc, char **argv)
{
    static const struct option options[] = {
        {"mode", required_argument, NULL, 'm'},
        {"batch", required_argument, NULL, 'b'},
        {"q", required_argument, NULL, 'q'},
        {"k", required_argument, NULL, 'k'},
        {"k-pad", required_argument, NULL, 'p'},
        {"k-min", required_argument, NULL, 'n'},
        {"append-kvcache", no_argument, NULL, 'a'},
        {"seed", required_argument, NULL, 's'},
        {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    const char *short_options = CLI_WITH_POSITIONALS("m:b:q:k:p:s:h");
    cli_positionals positionals = {0};
    for (int option;
         (option = cli_get_option(&positionals, argc, argv, short_options, options)) != -1;)
        if (!parse_option(r, option))
            return CLI_USAGE;
    const char **lists[] = {&r->q, &r->options.k, &r->options.k_pad};
    int used = 0;
    for (int i = 0; i < 3 && used < positionals.count; i++)
        if (!*lists[i])
            *lists[i] = positionals.values[used++];
    if (used < positionals.count)
        return cli_fail(CLI_USAGE, "unexpected argument \"%s\"", positionals.values[used]);
    return CLI_OK;
}

typedef struct printer {
    bool json;
    int rows;
} printer;

/* Prints `count` values from whichever of `values32` and `values64` is given. */
static void print_row(printer *p, const char *name, const int32_t *values32,
                      const int64_t *values64, int64_t count)
{
    if (p->json)
        printf("%s\"%s\": [", p->rows++ ? ", " : "{", name);
    else
        printf("%-13s", name);
    for (int64_t i = 0; i < count; i++)
        printf("%s%" PRId64, i ? "," : "", values32 ? values32[i] : values64[i]);
    putchar(p->json ? ']' : '\n');
}

static rg_status print_decoded(const request *r, int32_t *lengths, int64_t *starts, rg_error *err)
{
    const int32_t batch = (int32_t)r->batch;
    int32_t *q = lengths, *k = q + batch, *k_pad = k + batch;
    printer p = {r->json, 0};
    RG_TRY(rg_seqlens_decode_seqlen(q, k, k_pad, r->mode, batch, r->q, &r->options, err));
    print_row(&p, "q", q, NULL, batch);
    print_row(&p, "k", k, NULL, batch);
    print_row(&p, "k_pad", k_pad, NULL, batch);
    for (int32_t i = 0; i < batch; i++)
        k_pad[i] = k_pad[i] > 0 ? k_pad[i] : k[i]; /* the capacity of each key sequence */
    const char *names[] = {"q_starts", "k_starts", "k_pad_starts"};
    for (int64_t i = 0; i < 3; i++) {
        RG_TRY(rg_seqlens_to_seqstarts(starts, lengths + i * batch, batch, err));
        print_row(&p, names[i], NULL, starts, r->batch + 1);
    }
    if (r->json)
        puts("}");
    return RG_OK;
}

int cli_run_seqlens(int argc, char **argv)
{
    request r = {.mode = RG_SEQLENS_GROUP, .options = RG_SEQLENS_DEFAULTS};
    if (parse_request(&r, argc, argv) != CLI_OK)
        return CLI_USAGE;
    if (r.help) {
        fputs(help, stdout);
        return CLI_OK;
    }
    if (!r.q)
        return cli_fail(CLI_USAGE, "the query lengths are missing; see ragged seqlens --help");
    if (r.batch == 0)
        r.batch = cli_count_list_items(r.q);
    int32_t *lengths = calloc((size_t)r.batch, 3 * sizeof *lengths);
    int64_t *starts = calloc((size_t)r.batch + 1, sizeof *starts);
    rg_error err;
    int status = CLI_OK;
    if (!lengths || !starts)
        status = cli_fail(CLI_FAILED, "cannot allocate %" PRId64 " sequences", r.batch);
    else if (print_decoded(&r, lengths, starts, &err) != RG_OK)
        status = cli_fail(CLI_FAILED, "%s", err.message);
    free(lengths);
    free(starts);
    return status;
}
