/* ragged layout: shows a layout, or the result of an operation on layouts. */
#include "cli.h"
#include "layout_draw.h"
#include "positionals.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char help[] =
    "Usage: ragged layout [OPTION]... LAYOUT\n"
    "  or:  ragged layout [OPTION]... OPERATION LAYOUT [ARGUMENT]\n"
    "Print a layout, or the result of an operation, and its grid of offsets.\n"
    "A LAYOUT is SHAPE:STRIDE, such as '(4,(2,2)):(2,(1,8))', or a SHAPE alone.\n"
    "The suffix ' colex' after a LAYOUT sets its order, as --order does.\n"
    "A TILER is a layout, '<TILER,...>' with one for each mode, or a shape of tiles.\n"
    "\n"
    "Operations:\n"
    "  coalesce LAYOUT [PROFILE]      composition LAYOUT TILER\n"
    "  complement LAYOUT [SIZE]       logical_divide LAYOUT TILER\n"
    "  right_inverse LAYOUT           zipped_divide LAYOUT TILER\n"
    "  left_inverse LAYOUT            logical_product LAYOUT TILER\n"
    "  size LAYOUT                    slice_and_offset LAYOUT COORDINATE\n"
    "  cosize LAYOUT                  crd2idx LAYOUT COORDINATE\n"
    "                                 idx2crd LAYOUT OFFSET\n"
    "Options:\n"
    "  -o, --order ORDER  lex (the default): the last mode is fastest, as in C;\n"
    "                     colex: the first mode is fastest, as in CuTe\n"
    "      --svg          write the grid as an SVG image to standard output\n"
    "  -q, --quiet        print the layout without its grid\n"
    "  -h, --help         print this help\n"
    "\n"
    "Example: ragged layout --order colex composition '(6,2):(8,2)' '(4,3):(3,1)'\n";

typedef struct evaluation {
    rg_layout layout;          /* the operand, then the result */
    const char *argument;      /* NULL when it is omitted */
    char line[RG_LAYOUT_TEXT]; /* a result that is not a layout, or that accompanies one */
} evaluation;

static rg_status coalesce(evaluation *e, rg_error *err)
{
    rg_tuple profile;
    RG_TRY(rg_layout_parse(&profile, e->argument ? e->argument : "1", err));
    return rg_layout_coalesce(&e->layout, &e->layout, &profile, err);
}

static rg_status complement(evaluation *e, rg_error *err)
{
    rg_tuple shape;
    int64_t size;
    RG_TRY(rg_layout_parse(&shape, e->argument ? e->argument : "1", err));
    RG_TRY(rg_layout_product(&size, &shape, err));
    return rg_layout_complement(&e->layout, &e->layout, size, err);
}

static rg_status slice_and_offset(evaluation *e, rg_error *err)
{
    rg_tuple coord;
    int64_t offset;
    RG_TRY(rg_layout_parse(&coord, e->argument, err));
    RG_TRY(rg_layout_slice_and_offset(&e->layout, &offset, &coord, &e->layout, err));
    snprintf(e->line, sizeof e->line, "offset %" PRId64, offset);
    return RG_OK;
}

static rg_status crd2idx(evaluation *e, rg_error *err)
{
    const rg_layout *a = &e->layout;
    rg_tuple coord;
    int64_t offset;
    RG_TRY(rg_layout_parse(&coord, e->argument, err));
    RG_TRY(rg_layout_crd2idx(&offset, &coord, &a->shape, &a->stride, a->order, err));
    snprintf(e->line, sizeof e->line, "%" PRId64, offset);
    return RG_OK;
}

static rg_status idx2crd(evaluation *e, rg_error *err)
{
    const rg_layout *a = &e->layout;
    rg_tuple t;
    RG_TRY(rg_layout_parse(&t, e->argument, err));
    RG_TRY(rg_layout_idx2crd(&t, &t, &a->shape, &a->stride, a->order, err));
    return rg_layout_format(e->line, sizeof e->line, &t, err);
}

/* At most one of the four functions is set. */
typedef struct operation {
    const char *name;
    int min_arguments, max_arguments; /* arguments after the layout */
    bool returns_layout;
    rg_status (*custom)(evaluation *, rg_error *);
    rg_status (*measure)(int64_t *, const rg_layout *, rg_error *);
    rg_status (*unary)(rg_layout *, const rg_layout *, rg_error *);
    rg_status (*tiled)(rg_layout *, const rg_layout *, const rg_layout *, const rg_tuple *,
                       rg_error *);
} operation;

static const operation identity = {.name = "a layout", .returns_layout = true};
static const operation operations[] = {
    {"coalesce", 0, 1, true, .custom = coalesce},
    {"complement", 0, 1, true, .custom = complement},
    {"right_inverse", 0, 0, true, .unary = rg_layout_right_inverse},
    {"left_inverse", 0, 0, true, .unary = rg_layout_left_inverse},
    {"composition", 1, 1, true, .tiled = rg_layout_composition},
    {"logical_divide", 1, 1, true, .tiled = rg_layout_logical_divide},
    {"zipped_divide", 1, 1, true, .tiled = rg_layout_zipped_divide},
    {"logical_product", 1, 1, true, .tiled = rg_layout_logical_product},
    {"slice_and_offset", 1, 1, true, .custom = slice_and_offset},
    {"size", 0, 0, false, .measure = rg_layout_size},
    {"cosize", 0, 0, false, .measure = rg_layout_cosize},
    {"crd2idx", 1, 1, false, .custom = crd2idx},
    {"idx2crd", 1, 1, false, .custom = idx2crd},
};

static const operation *find_operation(const char *name)
{
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (strcasecmp(name, operations[i].name) == 0)
            return &operations[i];
    return NULL;
}

static rg_status evaluate(evaluation *e, const operation *op, const char *text, rg_order order,
                          rg_error *err)
{
    RG_TRY(rg_layout_from_text(&e->layout, text, order, err));
    if (op->custom)
        return op->custom(e, err);
    if (op->unary)
        return op->unary(&e->layout, &e->layout, err);
    if (op->tiled) {
        rg_layout b;
        rg_tuple profile;
        RG_TRY(rg_layout_tiler_from_text(&b, &profile, e->argument, e->layout.order, err));
        return op->tiled(&e->layout, &e->layout, &b, &profile, err);
    }
    if (op->measure) {
        int64_t value;
        RG_TRY(op->measure(&value, &e->layout, err));
        snprintf(e->line, sizeof e->line, "%" PRId64, value);
    }
    return RG_OK;
}

typedef struct request {
    rg_order order;
    bool svg, quiet, help;
    cli_positionals positionals;
} request;

static int print_layout(const evaluation *e, const request *r)
{
    char text[RG_LAYOUT_TEXT];
    rg_error err;
    int64_t size = 0;
    if (rg_layout_to_text(text, sizeof text, &e->layout, &err) != RG_OK ||
        rg_layout_size(&size, &e->layout, &err) != RG_OK)
        return cli_fail(CLI_FAILED, "%s", err.message);
    if (!r->svg)
        printf("%s\n%s%s", text, e->line, e->line[0] ? "\n" : "");
    if (r->quiet && !r->svg)
        return CLI_OK;
    if (size > CLI_GRID_LIMIT)
        return cli_fail(r->svg ? CLI_FAILED : CLI_OK,
                        "no grid is drawn for %" PRId64 " cells; the limit is %d", size,
                        CLI_GRID_LIMIT);
    if ((r->svg ? cli_print_layout_svg : cli_print_layout_grid)(&e->layout, &err) != RG_OK)
        return cli_fail(CLI_FAILED, "%s", err.message);
    return CLI_OK;
}

static int parse_options(request *r, int argc, char **argv)
{
    static const struct option options[] = {
        {"order", required_argument, NULL, 'o'},
        {"svg", no_argument, NULL, 's'},
        {"quiet", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    const char *short_options = CLI_WITH_POSITIONALS("o:qh");
    for (int option;
         (option = cli_get_option(&r->positionals, argc, argv, short_options, options)) != -1;) {
        switch (option) {
        case 'o':
            r->order = strcasecmp(optarg, "colex") == 0 ? RG_COLEX : RG_LEX;
            if (r->order == RG_LEX && strcasecmp(optarg, "lex") != 0)
                return cli_fail(CLI_USAGE, "--order is \"%s\", but must be lex or colex", optarg);
            break;
        case 's': r->svg = true; break;
        case 'q': r->quiet = true; break;
        case 'h': r->help = true; break;
        default: return CLI_USAGE;
        }
    }
    return CLI_OK;
}

int cli_run_layout(int argc, char **argv)
{
    request r = {.order = RG_LEX};
    if (parse_options(&r, argc, argv) != CLI_OK)
        return CLI_USAGE;
    if (r.help) {
        fputs(help, stdout);
        return CLI_OK;
    }
    const char *const *positionals = r.positionals.values;
    if (r.positionals.count == 0)
        return cli_fail(CLI_USAGE, "the layout is missing; see ragged layout --help");
    const operation *op = find_operation(positionals[0]);
    if (!op && r.positionals.count > 1)
        return cli_fail(CLI_USAGE, "\"%s\" is not an operation; see ragged layout --help",
                        positionals[0]);
    const int has_operation = op != NULL, argument_count = r.positionals.count - has_operation - 1;
    op = op ? op : &identity;
    if (argument_count < op->min_arguments || argument_count > op->max_arguments)
        return cli_fail(CLI_USAGE, "%s takes a layout and %s; see ragged layout --help", op->name,
                        op->min_arguments   ? "one more argument"
                        : op->max_arguments ? "at most one more argument"
                                            : "no other argument");
    if (r.svg && !op->returns_layout)
        return cli_fail(CLI_USAGE, "--svg draws a layout, and %s does not return one", op->name);
    evaluation e = {.argument = argument_count ? positionals[has_operation + 1] : NULL};
    rg_error err;
    if (evaluate(&e, op, positionals[has_operation], r.order, &err) != RG_OK)
        return cli_fail(CLI_FAILED, "%s", err.message);
    if (op->returns_layout)
        return print_layout(&e, &r);
    puts(e.line);
    return CLI_OK;
}
