/* Matrix products and the steps of dynamic chunking. */
#include "binding.h"

static const rg_tensor *add_product_output(py_call *call, const rg_tensor *x,
                                           const rg_tensor *weight)
{
    rg_tensor spec = *x;
    if (spec.rank > 0)
        spec.shape[spec.rank - 1] = py_get_extent(weight, 0);
    return py_add_output(call, &spec);
}

PY_FUNCTION(
    linear, "x, weight, bias=None, *, out=None, ctx=None",
    "`x` @ `weight`.T + `bias`, for float32 or float64 `x` of any rank. Devices agree within\n"
    "rounding.")
{
    const rg_tensor *x = py_get_input(call, "x"), *weight = py_get_input(call, "weight");
    const rg_tensor *bias = py_get_optional_input(call, "bias"),
                    *out = add_product_output(call, x, weight);
    PY_RUN(call, rg_linear, out, x, weight, bias);
}

PY_FUNCTION(
    masked_linear, "x, mask, weight, bias=None, *, out=None, ctx=None",
    "linear(`x`, `weight`, `bias`) on the rows that `mask` selects, and zero elsewhere. The\n"
    "cost is proportional to their count, for which the call waits.")
{
    const rg_tensor *x = py_get_input(call, "x"), *mask = py_get_mask(call, "mask");
    const rg_tensor *weight = py_get_input(call, "weight"),
                    *bias = py_get_optional_input(call, "bias");
    const rg_tensor *out = add_product_output(call, x, weight);
    PY_RUN(call, rg_masked_linear, out, x, mask, weight, bias);
}

PY_FUNCTION(
    boundary_logprobs,
    "hidden, offsets, wq, wk, lookahead=0, min_prob=1e-07, previous=None, *, out=None, "
    "ctx=None",
    "H-Net's boundary scores for `hidden` ([total, d]), packed by `offsets`:\n"
    "log((1 - cos(q[t - 1], k[t])) / 2), with\n"
    "q = linear(hidden, wq), k = linear(hidden, wk) and the probability clamped to\n"
    "[min_prob, 1]. A sequence's first element gets 0, unless `previous` ([batch, d]) gives\n"
    "the element before it. With `lookahead` L > 0 it is cos(q[t], k[t + L]), and a\n"
    "sequence's last L elements get -100000.")
{
    const rg_tensor *hidden = py_get_input(call, "hidden"),
                    *offsets = py_get_input(call, "offsets");
    const rg_tensor *wq = py_get_input(call, "wq"), *wk = py_get_input(call, "wk");
    rg_logprob_options options = RG_LOGPROB_DEFAULTS;
    options.lookahead = py_get_int(call, "lookahead");
    options.min_prob = py_get_double(call, "min_prob");
    options.previous = py_get_optional_input(call, "previous");
    const rg_tensor *out =
        py_add_output(call, PY_VECTOR_SPEC(hidden->dtype, py_get_extent(hidden, 0)));
    PY_RUN(call, rg_boundary_logprobs, out, hidden, offsets, wq, wk, &options);
}

PY_FUNCTION(
    chunk_offsets, "mask, offsets, dtype=None, *, capacity=None, ctx=None",
    "(chunk_offsets, sequence_offsets): the elements of each chunk, and the chunks of each\n"
    "sequence. A chunk starts at every true element of `mask`, and at the first element of\n"
    "every sequence of `offsets`. `dtype` is int64 or int32." PY_CAPACITY_DOC)
{
    const rg_tensor *mask = py_get_mask(call, "mask"), *offsets = py_get_input(call, "offsets");
    const rg_tensor *spec = PY_INDEX_SPEC(call, py_get_extent(offsets, 0));
    py_dynamic_output chunks = py_begin_capacity_output(call, spec, 1);
    for (const rg_tensor *sequence_offsets = py_add_output(call, spec);
         py_advance_output(call, &chunks); sequence_offsets = NULL)
        PY_RUN(call, rg_chunk_offsets, chunks.out, sequence_offsets, chunks.count, mask, offsets);
}

PY_FUNCTION(segment_ema, "values, p, offsets, initial=None, *, out=None, ctx=None",
            "y[t] = p[t] * values[t] + (1 - p[t]) * y[t - 1] within each sequence of `offsets`,\n"
            "starting from `initial` (batch, *rest) or from 0: H-Net's smoothing.")
{
    const rg_tensor *values = py_get_input(call, "values"),
                    *p = py_get_values(call, "p", values->dtype);
    const rg_tensor *offsets = py_get_input(call, "offsets"),
                    *initial = py_get_optional_input(call, "initial");
    const rg_tensor *out = py_add_output(call, values);
    PY_RUN(call, rg_segment_ema, out, values, p, offsets, initial);
}

PY_TOPIC(chunking)
{
    static PyMethodDef functions[] = {
        PY_ENTRY(linear),        PY_ENTRY(masked_linear), PY_ENTRY(boundary_logprobs),
        PY_ENTRY(chunk_offsets), PY_ENTRY(segment_ema),   {0},
    };
    return PyModule_AddFunctions(package, functions);
}
