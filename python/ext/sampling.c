/* Top-k and token sampling. */
#include "binding.h"

#define FILTER_PARAMETERS                                                                          \
    "top_p=1.0, top_k=0, min_p=0.0, temperature=1.0, allowed=None, *, out=None, "
#define FILTER_DOC                                                                                 \
    "\n\n`logits` is [rows, n] or [n]. A token's weight is exp(logit / `temperature`). In this\n"  \
    "order: `allowed` drops tokens; `top_k` keeps the largest (0 keeps all); `top_p` keeps the\n"  \
    "fewest largest with that share of the weight; `min_p` keeps weights of at least that times\n" \
    "the largest. Ties with the last token kept are kept, NaN and -inf never are, and\n"           \
    "temperature 0 keeps the first maximum alone. Each parameter is a number or [rows].\n"         \
    "`allowed` is a mask, or int32 [rows, ceil(n / 32)] with one bit for each token."

/* The dimensions of `scores` but the last, with another type. */
static rg_tensor make_rows_spec(const rg_tensor *scores, rg_dtype dtype)
{
    return (rg_tensor){
        .dtype = dtype, .rank = scores->rank > 1, .shape = {py_get_extent(scores, 0)}};
}

PY_FUNCTION(topk, "scores, k, lengths=None, largest=True, *, dtype=None, ctx=None",
            "(values, indices) of the `k` best `scores` of each row, best first and the lower\n"
            "index first among equals; the smallest if not `largest`. `scores` is [rows, n] or\n"
            "[n], of a float or integer type, and row r has only its first `lengths`[r] elements.\n"
            "NaN is never selected. A row with fewer than k elements ends with index -1 and the\n"
            "type's worst value. `dtype` is the type of the indices: int64 or int32.")
{
    const rg_tensor *scores = py_get_input(call, "scores");
    const int64_t k = py_get_int_in_range(call, "k", 0, INT64_MAX);
    rg_topk_options options = RG_TOPK_DEFAULTS;
    options.lengths = py_get_optional_input(call, "lengths");
    options.largest = py_get_bool(call, "largest");
    rg_tensor spec = make_rows_spec(scores, scores->dtype);
    spec.shape[spec.rank++] = k;
    const rg_tensor *values = py_add_output(call, &spec);
    spec.dtype = py_get_dtype(call, "dtype", RG_INT64);
    const rg_tensor *indices = py_add_output(call, &spec);
    PY_RUN(call, rg_topk, values, indices, scores, k, &options);
}

static void read_float_parameter(py_call *call, const char *name, double *number,
                                 const rg_tensor **row_values)
{
    *row_values = py_get_per_row_tensor(call, name);
    if (!*row_values)
        *number = py_get_double(call, name);
}

static rg_sampling_options read_sampling_options(py_call *call)
{
    rg_sampling_options options = RG_SAMPLING_DEFAULTS;
    read_float_parameter(call, "top_p", &options.top_p, &options.row_top_p);
    read_float_parameter(call, "min_p", &options.min_p, &options.row_min_p);
    read_float_parameter(call, "temperature", &options.temperature, &options.row_temperature);
    options.row_top_k = py_get_per_row_tensor(call, "top_k");
    if (!options.row_top_k)
        options.top_k = py_get_int(call, "top_k");
    options.allowed = py_has_argument(call, "allowed") ? py_get_mask(call, "allowed") : NULL;
    return options;
}

PY_FUNCTION(topp_mask, "logits, " FILTER_PARAMETERS "ctx=None",
            "The mask of the tokens that sample_tokens may draw." FILTER_DOC)
{
    py_mark_nondifferentiable(call);
    const rg_tensor *logits = py_get_input(call, "logits");
    const rg_sampling_options options = read_sampling_options(call);
    const rg_tensor *out = py_add_output(call, py_make_spec_like(call, logits, RG_BOOL));
    PY_RUN(call, rg_topp_mask, out, logits, &options);
}

PY_FUNCTION(sample_tokens, "logits, seeds, steps, " FILTER_PARAMETERS "dtype=None, ctx=None",
            "One token of topp_mask for each row, drawn in proportion to its weight; -1 if there\n"
            "is none. The draw depends only on the row's entries of `seeds` and `steps` (each an\n"
            "integer or [rows]), so a request gets the same token on every device and in any\n"
            "batch. `dtype` is the type of the result: int64 or int32." FILTER_DOC)
{
    py_mark_nondifferentiable(call);
    const rg_tensor *logits = py_get_input(call, "logits");
    const rg_tensor *seeds = py_get_input(call, "seeds"), *steps = py_get_input(call, "steps");
    const rg_sampling_options options = read_sampling_options(call);
    const rg_tensor spec = make_rows_spec(logits, py_get_dtype(call, "dtype", RG_INT64));
    const rg_tensor *out = py_add_output(call, &spec);
    PY_RUN(call, rg_sample_tokens, out, logits, seeds, steps, &options);
}

PY_TOPIC(sampling)
{
    static PyMethodDef functions[] = {
        PY_ENTRY(topk),
        PY_ENTRY(topp_mask),
        PY_ENTRY(sample_tokens),
        {0},
    };
    return PyModule_AddFunctions(package, functions);
}
