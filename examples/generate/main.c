/* GPT-2 with continuous batching on the application's own OpenCL queue. CLBlast computes the
 * products, kernels.h the rest of the arithmetic, and libragged moves the data and samples. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "scheduler.h"

static const char usage[] =
    "Usage: generate [OPTION]... MODEL_FILE TOKEN,TOKEN,... ...\n"
    "Continues each prompt. generate.py writes the model file and tokenises text.\n\n"
    "  --tokens N       new tokens for each prompt, at most (default: 40)\n"
    "  --batch N        requests that run together (default: 8)\n"
    "  --temperature T  0 is greedy (default: 0)\n"
    "  --top-k K        0 keeps every token (default: 0)\n"
    "  --top-p P        (default: 1)\n"
    "  --seed N         of every request (default: 0)\n";

typedef struct settings {
    int new_token_count, max_batch;
    int64_t seed;
    rg_sampling_options sampling;
} settings;

static double parse_number(const char *option, double low, double high, bool is_integer)
{
    char *end = NULL;
    const double value = strtod(optarg, &end);
    if (end == optarg || *end || !(value >= low && value <= high) ||
        (is_integer && value != (double)(int64_t)value))
        exit_with_error("%s is \"%s\"; it must be %s from %.0f to %.0f", option, optarg,
                        is_integer ? "an integer" : "a number", low, high);
    return value;
}

static settings parse_options(int argc, char **argv)
{
    static const struct option options[] = {
        {"tokens", required_argument, NULL, 'n'},
        {"batch", required_argument, NULL, 'b'},
        {"temperature", required_argument, NULL, 't'},
        {"top-k", required_argument, NULL, 'k'},
        {"top-p", required_argument, NULL, 'p'},
        {"seed", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    settings s = {40, 8, 0, RG_SAMPLING_DEFAULTS};
    s.sampling.temperature = 0;
    int option;
    while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1 && option != '?') {
        switch (option) {
        case 'n': s.new_token_count = (int)parse_number("--tokens", 1, 1e6, true); break;
        case 'b': s.max_batch = (int)parse_number("--batch", 1, MAX_BATCH, true); break;
        case 't': s.sampling.temperature = parse_number("--temperature", 0, 1e6, false); break;
        case 'k': s.sampling.top_k = (int64_t)parse_number("--top-k", 0, 1e9, true); break;
        case 'p': s.sampling.top_p = parse_number("--top-p", 0, 1, false); break;
        case 's': s.seed = (int64_t)parse_number("--seed", 0, 1e15, true); break;
        default: fputs(usage, stdout); exit(0);
        }
    }
    if (option == '?' || argc - optind < 2) {
        fputs(usage, stderr);
        exit(2);
    }
    return s;
}

/* Requests are printed in order: the first unfinished one streams, and later ones follow it. */
typedef struct printer {
    const request *request, *end;
    int printed_length;
} printer;

static void print_new_text(printer *p, const model *m)
{
    for (; p->request < p->end; p->request++, p->printed_length = 0) {
        for (; p->printed_length < p->request->length; p->printed_length++) {
            const int32_t *range = m->token_offsets + p->request->tokens[p->printed_length];
            fwrite(m->token_bytes + range[0], 1, (size_t)(range[1] - range[0]), stdout);
        }
        if (!p->request->is_finished)
            break;
        fputs("\n\n", stdout);
    }
    fflush(stdout);
}

static double get_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Totals of the steps that had no prompt and built no kernel. */
typedef struct decode_statistics {
    int64_t token_count, max_launches, max_waits;
    double seconds;
} decode_statistics;

static void run_measured_step(scheduler *s, decode_statistics *decode)
{
    rg_context *ctx = s->transformer.device->ragged;
    const rg_stats before = rg_context_stats(ctx);
    const int batch_size = s->running_count;
    const double begin = get_seconds();
    const int admitted_count = run_step(s);
    const rg_stats after = rg_context_stats(ctx);
    if (admitted_count > 0 || after.programs_built > before.programs_built)
        return;
    decode->seconds += get_seconds() - begin;
    decode->token_count += batch_size;
    if (after.launches - before.launches > decode->max_launches)
        decode->max_launches = after.launches - before.launches;
    if (after.waits - before.waits > decode->max_waits)
        decode->max_waits = after.waits - before.waits;
}

int main(int argc, char **argv)
{
    static model m;
    static device d;
    static scheduler s;
    const settings options = parse_options(argc, argv);
    read_model(&m, argv[optind]);
    const int request_count = argc - optind - 1, max_positions = m.config.max_positions;
    request *requests = allocate_zeroed(request_count, sizeof *requests);
    for (int i = 0; i < request_count; i++) {
        request *r = &requests[i];
        r->tokens = allocate_zeroed(max_positions, sizeof *r->tokens);
        r->length = parse_prompt(r->tokens, &m.config, argv[optind + 1 + i]);
        const int limit = r->length + options.new_token_count;
        r->max_length = limit < max_positions ? limit : max_positions;
    }

    open_device(&d, &m.config);
    create_scheduler(&s, &d, &m, requests, request_count, options.max_batch, options.sampling,
                     options.seed);
    printer output = {requests, requests + request_count, 0};
    decode_statistics decode = {0};
    const double begin = get_seconds();
    while (output.request < output.end) {
        run_measured_step(&s, &decode);
        print_new_text(&output, &m);
    }
    fprintf(stderr, "Finished in %.2f s on %s, kernel builds included.\n", get_seconds() - begin,
            rg_context_device(d.ragged)->name);
    if (decode.token_count > 0)
        fprintf(stderr,
                "Decoding: %.1f tokens/s. A step of %d layers takes at most %d launches in "
                "libragged and %d wait.\n",
                (double)decode.token_count / decode.seconds, m.config.layer_count,
                (int)decode.max_launches, (int)decode.max_waits);

    free_scheduler(&s);
    close_device(&d);
    for (int i = 0; i < request_count; i++)
        free(requests[i].tokens);
    free(requests);
    free_model(&m);
    return 0;
}
