/* Boundary masks. */
#include "binding.h"

#define ROW_PARAMETERS "*, side='right', offsets=None, out=None, ctx=None"
#define ROW_DOC                                                                                    \
    "\n\nThe input is [rows, n] or [n]. With `lengths`, row r has lengths[r] valid elements and\n" \
    "padding on `side`; with `offsets`, each sequence of a packed input is a row. NaN and\n"       \
    "padding are never selected."
#define DRAW_DOC                                                                                   \
    "\n\nA draw depends only on (`seed`, `first_row` + row, `first_column` + column), so a "       \
    "shard\n"                                                                                      \
    "of a batch, a decoding step and every device get the same mask. `first_column` is an\n"       \
    "integer or [rows]. With seed=None each call takes a new seed, from PyTorch's generator for\n" \
    "PyTorch input and otherwise from the system; `first_row` and `first_column` need a seed."

static const char *const ties[] = {"first", "all", NULL};

static rg_boundary_options read_row_options(py_call *call)
{
    rg_boundary_options options = RG_BOUNDARY_DEFAULTS;
    options.lengths = py_get_optional_input(call, "lengths");
    options.offsets = py_get_optional_input(call, "offsets");
    options.side = py_get_choice(call, "side", py_sides);
    return options;
}

/* Clears the lowest bit, so that the result is never RG_SEED_RANDOM, which is odd. */
static uint64_t draw_torch_seed(py_call *call)
{
    PyObject *torch = py_keep_alive(call, PyImport_ImportModule("torch"));
    PyObject *randint =
        torch ? py_keep_alive(call, PyObject_GetAttrString(torch, "randint")) : NULL;
    PyObject *args = randint ? py_keep_alive(call, Py_BuildValue("(L())", LLONG_MAX)) : NULL;
    PyObject *keywords = args ? py_keep_alive(call, Py_BuildValue("{ss}", "device", "cpu")) : NULL;
    PyObject *draw = keywords ? py_keep_alive(call, PyObject_Call(randint, args, keywords)) : NULL;
    PyObject *seed = draw ? py_keep_alive(call, PyObject_CallMethod(draw, "item", NULL)) : NULL;
    return seed ? (uint64_t)py_read_int(call, "seed", seed) & ~(uint64_t)1 : 0;
}

/* A call that does not sample leaves PyTorch's generator unchanged. */
static void read_draw_options(py_call *call, rg_boundary_options *options, bool is_random)
{
    options->first_row = py_get_int(call, "first_row");
    options->first_columns = py_get_per_row_tensor(call, "first_column");
    if (!options->first_columns)
        options->first_column = py_get_int(call, "first_column");
    const bool has_position = options->first_row || options->first_column || options->first_columns;
    if (py_has_argument(call, "seed")) {
        options->seed = py_get_uint(call, "seed");
        if (options->seed == RG_SEED_RANDOM)
            py_fail(call, PyExc_ValueError, "seed is %llu, the one value that is reserved for None",
                    (unsigned long long)options->seed);
    } else if (is_random && !has_position && call->kind == PY_TORCH && !call->failed) {
        options->seed = draw_torch_seed(call);
    }
}

PY_FUNCTION(threshold_mask, "scores, threshold, lengths=None, " ROW_PARAMETERS,
            "`scores` > `threshold`, the threshold rounded to the type of `scores`." ROW_DOC)
{
    py_mark_nondifferentiable(call);
    const rg_tensor *scores = py_get_input(call, "scores");
    const double threshold = py_get_double(call, "threshold");
    const rg_boundary_options options = read_row_options(call);
    const rg_tensor *out = py_add_output(call, py_make_spec_like(call, scores, RG_BOOL));
    PY_RUN(call, rg_threshold_mask, out, scores, threshold, &options);
}

PY_FUNCTION(topk_mask, "scores, k, lengths=None, ties='first', " ROW_PARAMETERS,
            "True on the `k` largest `scores` of each row; on all, if there are fewer.\n"
            "`ties`='first' gives exactly k, lower positions winning; 'all' keeps everything\n"
            "equal to the k-th." ROW_DOC)
{
    py_mark_nondifferentiable(call);
    const rg_tensor *scores = py_get_input(call, "scores");
    const int64_t k = py_get_int(call, "k");
    rg_boundary_options options = read_row_options(call);
    options.ties = py_get_choice(call, "ties", ties);
    const rg_tensor *out = py_add_output(call, py_make_spec_like(call, scores, RG_BOOL));
    PY_RUN(call, rg_topk_mask, out, scores, k, &options);
}

PY_FUNCTION(
    bernoulli_mask,
    "logprobs, seed, temperature=1.0, lengths=None, first_row=0, first_column=0, " ROW_PARAMETERS,
    "True with probability sigmoid(logit(p) / `temperature`), p = exp(`logprobs`)." DRAW_DOC
        ROW_DOC)
{
    py_mark_nondifferentiable(call);
    const rg_tensor *logprobs = py_get_input(call, "logprobs");
    const double temperature = py_get_double(call, "temperature");
    rg_boundary_options options = read_row_options(call);
    read_draw_options(call, &options, temperature > 0);
    const rg_tensor *out = py_add_output(call, py_make_spec_like(call, logprobs, RG_BOOL));
    PY_RUN(call, rg_bernoulli_mask, out, logprobs, temperature, &options);
}

PY_FUNCTION(
    boundary_mask,
    "logprobs, rule, lengths=None, seed=None, ties='first', *, first_row=0, first_column=0, "
    "side='right', "
    "offsets=None, out=None, ctx=None",
    "The mask of `logprobs` that `rule` names: 'sample:T' (at T = 0, the threshold log 0.5),\n"
    "'topk:K', or 'topk_percent:P', which takes floor(P * (n - 1)) + 1 of n, and none at P = 0.\n"
    "`ties` is as in topk_mask." DRAW_DOC ROW_DOC)
{
    py_mark_nondifferentiable(call);
    const rg_tensor *logprobs = py_get_input(call, "logprobs");
    const char *rule = py_get_string(call, "rule");
    rg_boundary_options options = read_row_options(call);
    options.ties = py_get_choice(call, "ties", ties);
    read_draw_options(call, &options, rg_boundary_rule_is_random(rule));
    const rg_tensor *out = py_add_output(call, py_make_spec_like(call, logprobs, RG_BOOL));
    PY_RUN(call, rg_boundary_mask, out, logprobs, rule, &options);
}

PY_TOPIC(boundary)
{
    static PyMethodDef functions[] = {
        PY_ENTRY(threshold_mask),
        PY_ENTRY(topk_mask),
        PY_ENTRY(bernoulli_mask),
        PY_ENTRY(boundary_mask),
        {0},
    };
    return PyModule_AddFunctions(package, functions);
}
