/* ragged.seqlens: sequence lengths drawn at random or decoded from text. */
#include "binding.h"

/* PY_CHECK without the GIL, since one call may make billions of draws. */
#define DRAW(call, function, ...)                                                                  \
    do {                                                                                           \
        if (!(call)->failed)                                                                       \
            (call)->thread = PyEval_SaveThread();                                                  \
        PY_CHECK(call, function, __VA_ARGS__);                                                     \
    } while (0)

static int32_t read_int(py_call *call, const char *name)
{
    return (int32_t)py_get_int_in_range(call, name, INT32_MIN, INT32_MAX);
}

static int32_t read_count(py_call *call, const char *name, int minimum)
{
    return (int32_t)py_get_int_in_range(call, name, minimum, INT32_MAX);
}

static const uint32_t *read_seed(py_call *call, uint32_t *storage)
{
    if (!py_has_argument(call, "seed"))
        return NULL;
    *storage = (uint32_t)py_get_int_in_range(call, "seed", 0, UINT32_MAX);
    return storage;
}

static rg_seqlens_mode read_mode(py_call *call)
{
    rg_seqlens_mode mode = RG_SEQLENS_BATCH;
    const char *text = py_get_string(call, "mode");
    PY_CHECK(call, rg_seqlens_mode_parse, &mode, text);
    return mode;
}

static void *add_output_vector(py_call *call, rg_dtype dtype, int64_t length)
{
    return py_add_output(call, PY_VECTOR_SPEC(dtype, length))->data;
}

PY_FUNCTION(to_seqstarts, "seqlens",
            "The int64 prefix sums of the integer vector `seqlens`, from 0.")
{
    const rg_tensor *seqlens = py_get_input(call, "seqlens");
    const int64_t count = py_get_extent(seqlens, 0);
    if (call->kind == PY_DEVICE)
        py_fail(call, PyExc_TypeError, "seqlens is on a device; use ragged.offsets_from_lengths");
    if (seqlens->dtype == RG_BOOL || seqlens->dtype >= RG_FLOAT16)
        py_fail(call, PyExc_TypeError, "seqlens is %s, but must hold integers",
                rg_dtype_name(seqlens->dtype));
    if (seqlens->rank != 1 || count > INT32_MAX)
        py_fail(call, PyExc_ValueError,
                "seqlens has rank %d and %lld rows, but must have rank 1 and at most %d",
                seqlens->rank, (long long)count, INT32_MAX);
    int32_t *lengths = py_allocate_scratch(call, (Py_ssize_t)count, sizeof *lengths);
    const rg_tensor narrowed = rg_vector(lengths, RG_INT32, count);
    rg_context *host = py_get_host_context(call);
    PY_CHECK(call, rg_cast, host, &narrowed, seqlens);
    int64_t *starts = add_output_vector(call, RG_INT64, count + 1);
    PY_CHECK(call, rg_seqlens_to_seqstarts, starts, lengths, (int32_t)count);
}

static void generate_lengths(py_call *call, bool starts)
{
    uint32_t storage;
    const rg_seqlens_mode mode = read_mode(call);
    const int32_t count = read_count(call, "count", 1), avg = read_int(call, "avg");
    const int32_t min = read_int(call, "min"), max = read_int(call, "max");
    const uint32_t *seed = read_seed(call, &storage);
    void *out = add_output_vector(call, starts ? RG_INT64 : RG_INT32, (int64_t)count + starts);
    if (starts)
        DRAW(call, rg_seqlens_generate_seqstarts, out, mode, count, avg, min, max, seed);
    else
        DRAW(call, rg_seqlens_generate_seqlens, out, mode, count, avg, min, max, seed);
}

#define GENERATE_PARAMETERS "mode, count, avg, min=-1, max=-1, seed=None"

PY_FUNCTION(generate_seqlens, GENERATE_PARAMETERS,
            "`count` int32 lengths of `avg`, clamped to [`min`, `max`]; a bound below 1 is no "
            "bound. `mode` 'group' then moves tokens between them at random, and 'batch' does not. "
            "`seed` is 0 to 2**32 - 1, or None for system entropy.")
{
    generate_lengths(call, false);
}

PY_FUNCTION(generate_seqstarts, GENERATE_PARAMETERS,
            "The int64 prefix sums, from 0, of generate_seqlens with the same `mode`, `count`, "
            "`avg`, `min`, `max` and `seed`.")
{
    generate_lengths(call, true);
}

PY_FUNCTION(randint, "low, high, seed=None",
            "A random integer from `low` to `high`, both included. `seed` is 0 to 2**32 - 1, or "
            "None for system entropy.")
{
    uint32_t storage;
    int32_t value = 0;
    const int32_t low = read_int(call, "low"), high = read_int(call, "high");
    const uint32_t *seed = read_seed(call, &storage);
    PY_CHECK(call, rg_seqlens_randint, &value, low, high, seed);
    if (!call->failed)
        py_add_result(call, PyLong_FromLong(value));
}

PY_FUNCTION(randints, "count, low, high, seed=None",
            "`count` random int32 values from `low` to `high`, both included. `seed` is 0 to 2**32 "
            "- 1, or None for system entropy.")
{
    uint32_t storage;
    const int32_t count = read_count(call, "count", 0);
    const int32_t low = read_int(call, "low"), high = read_int(call, "high");
    const uint32_t *seed = read_seed(call, &storage);
    int32_t *out = add_output_vector(call, RG_INT32, count);
    DRAW(call, rg_seqlens_randints, out, count, low, high, seed);
}

PY_FUNCTION(iota_shuffle, "count, first=0, seed=None",
            "range(`first`, `first` + `count`) in a random order, as int32. `seed` is 0 to 2**32 - "
            "1, or None for system entropy.")
{
    uint32_t storage;
    const int32_t count = read_count(call, "count", 0), first = read_int(call, "first");
    const uint32_t *seed = read_seed(call, &storage);
    int32_t *out = add_output_vector(call, RG_INT32, count);
    DRAW(call, rg_seqlens_iota_shuffle, out, count, first, seed);
}

PY_FUNCTION(
    decode_seqlen, "mode, batch, q, k='-1', k_pad='-1', k_min=0, append_kvcache=False, seed=None",
    "(q, k, k_pad): three vectors of `batch` int32 lengths, from lists such as '3,4'.\n\n`q`, `k` "
    "and `k_pad` list the query, key and padded key lengths; a negative k takes its q, and a k "
    "below `k_min` is an error. `mode` 'batch' takes one value per list, and with `append_kvcache` "
    "draws every k but the first from [k_min, k]. Mode 'group' draws the lengths past the lists "
    "around the last ones. `seed` is 0 to 2**32 - 1, or None for system entropy.")
{
    uint32_t storage;
    rg_seqlens_options options = RG_SEQLENS_DEFAULTS;
    const rg_seqlens_mode mode = read_mode(call);
    const int32_t batch = read_count(call, "batch", 1);
    const char *q_text = py_get_string(call, "q");
    options.k = py_get_string(call, "k");
    options.k_pad = py_get_string(call, "k_pad");
    options.k_min = read_int(call, "k_min");
    options.append_kvcache = py_get_bool(call, "append_kvcache");
    options.seed = read_seed(call, &storage);
    int32_t *q = add_output_vector(call, RG_INT32, batch),
            *k = add_output_vector(call, RG_INT32, batch);
    int32_t *k_pad = add_output_vector(call, RG_INT32, batch);
    DRAW(call, rg_seqlens_decode_seqlen, q, k, k_pad, mode, batch, q_text, &options);
}

PY_FUNCTION(env_get_int, "name, default",
            "The integer in the environment variable `name`, or `default` when it is not set.")
{
    const char *name = py_get_string(call, "name");
    int32_t value = read_int(call, "default");
    PY_CHECK(call, rg_seqlens_env_get_int, &value, name, value);
    if (!call->failed)
        py_add_result(call, PyLong_FromLong(value));
}

PY_TOPIC(seqlens)
{
    static PyMethodDef functions[] = {
        PY_ENTRY(to_seqstarts),  PY_ENTRY(generate_seqlens), PY_ENTRY(generate_seqstarts),
        PY_ENTRY(randint),       PY_ENTRY(randints),         PY_ENTRY(iota_shuffle),
        PY_ENTRY(decode_seqlen), PY_ENTRY(env_get_int),      {0},
    };
    PyObject *module = py_add_module(package, "seqlens",
                                     "Sequence lengths, drawn at random or decoded from text.");
    return module ? PyModule_AddFunctions(module, functions) : -1;
}
