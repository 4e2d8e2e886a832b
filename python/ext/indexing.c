/* Advanced indexing, gathers and scatters. */
#include "binding.h"

typedef struct expression {
    PyObject *items; /* a tuple */
    int count;
    rg_index_entry entries[RG_MAX_RANK];
    rg_tensor tensors[RG_MAX_RANK];
} expression;

static bool is_whole_slice(py_call *call, PyObject *item)
{
    Py_ssize_t start, stop, step;
    if (item == Py_Ellipsis)
        py_fail(call, PyExc_TypeError, "indices holds ...; pass None for each whole dimension");
    if (!PySlice_Check(item))
        return false;
    if (PySlice_Unpack(item, &start, &stop, &step) < 0 || start != 0 || step != 1 ||
        stop != PY_SSIZE_T_MAX)
        py_fail(call, PyExc_TypeError, "indices holds %R; slice x first, and pass None here", item);
    return true;
}

static void read_expression(py_call *call, PyObject *indices, expression *e)
{
    e->count = 0;
    e->items = NULL;
    if (!PyList_Check(indices) && !PyTuple_Check(indices))
        py_fail_type(call, "indices", "a list with one entry a dimension, such as [rows]", indices);
    else if (PySequence_Size(indices) > RG_MAX_RANK)
        py_fail(call, PyExc_IndexError, "indices has %zd entries, but the limit is %d",
                PySequence_Size(indices), RG_MAX_RANK);
    if (call->failed || !(e->items = py_keep_alive(call, PySequence_Tuple(indices))))
        return;
    for (; e->count < PyTuple_Size(e->items) && e->count < RG_MAX_RANK; e->count++) {
        PyObject *item = PyTuple_GetItem(e->items, e->count);
        rg_tensor *tensor = &e->tensors[e->count];
        e->entries[e->count] = (rg_index_entry){NULL, false};
        if (call->failed || item == Py_None || is_whole_slice(call, item))
            continue;
        py_read_tensor(call, "an entry of indices", item, tensor);
        e->entries[e->count] = (rg_index_entry){tensor, tensor->dtype == RG_BOOL};
        if (tensor->dtype == RG_UINT8)
            py_fail(call, PyExc_TypeError,
                    "indices[%d] is uint8, which PyTorch reads as a mask and NumPy as integers; "
                    "convert it to bool or to int64",
                    e->count);
    }
}

#define INDICES_DOC                                                                                \
    "\n\nEach entry of `indices` is None (the whole dimension), an integer array, or a bool "      \
    "mask\n"                                                                                       \
    "over as many dimensions as its rank. An index out of range is an IndexError."

PY_FUNCTION(index, "x, indices, *, out=None, ctx=None", "NumPy's x[indices]." INDICES_DOC)
{
    const py_gather_source source = py_get_gather_source(call, "x");
    const rg_tensor *x = source.spec;
    expression e;
    read_expression(call, py_get_object(call, "indices"), &e);
    rg_index_plan plan = {0};
    /* The plan also rejects an entry that would index the bytes of an unaligned source. */
    if (!py_has_argument(call, "out") || source.data != x)
        PY_RUN(call, rg_index_plan_make, &plan, x->rank, x->shape, e.entries, e.count);
    rg_tensor spec = {.dtype = x->dtype, .rank = call->failed ? 0 : plan.out_rank};
    memcpy(spec.shape, plan.out_shape, sizeof spec.shape);
    const rg_tensor *out = py_match_gather_source(call, source, py_add_output(call, &spec));
    PY_RUN(call, rg_index, out, source.data, e.entries, e.count);
}

PY_FUNCTION(
    index_put, "x, indices, values, accumulate=False, *, ctx=None",
    "x[indices] = values, in place; the last duplicate wins. With `accumulate` it adds in\n"
    "index order, equal to numpy.add.at bit for bit, except that 16-bit floats are summed in\n"
    "float32 and rounded once. `values` broadcasts." INDICES_DOC)
{
    const rg_tensor *x = py_get_target(call, "x"),
                    *values = py_get_values(call, "values", x->dtype);
    expression e;
    read_expression(call, py_get_object(call, "indices"), &e);
    const bool accumulate = py_get_bool(call, "accumulate");
    PY_RUN(call, rg_index_put, x, e.entries, e.count, values, accumulate);
}

typedef struct plan_object {
    PyObject_HEAD
    rg_index_plan plan;
    PyObject *indices;
    py_context *context;
} plan_object;

static PyTypeObject *plan_type;

PY_FUNCTION(index_plan, "shape, indices, *, ctx=None",
            "The IndexPlan for indexing a tensor of `shape`. Counts masks, and reads no index\n"
            "values." INDICES_DOC)
{
    int64_t shape[RG_MAX_RANK];
    const int rank = py_read_ints(call, "shape", py_get_object(call, "shape"), shape);
    expression e;
    read_expression(call, py_get_object(call, "indices"), &e);
    rg_index_plan plan;
    PY_RUN(call, rg_index_plan_make, &plan, rank, shape, e.entries, e.count);
    plan_object *self =
        call->failed ? NULL : (plan_object *)py_add_result(call, PyType_GenericAlloc(plan_type, 0));
    if (!self)
        return;
    self->plan = plan;
    self->indices = Py_XNewRef(e.items);
    self->context = (py_context *)Py_NewRef((PyObject *)call->context);
}

static void deallocate_plan(PyObject *self)
{
    Py_XDECREF(((plan_object *)self)->indices);
    Py_XDECREF((PyObject *)((plan_object *)self)->context);
    py_free_instance(self);
}

PY_FUNCTION(in_coord, "out_coord", "The coordinate of the input that `out_coord` reads.")
{
    const plan_object *self = (plan_object *)call->self;
    call->context = self->context;
    expression e;
    read_expression(call, self->indices, &e);
    /* The arrays are the caller's, and may have changed since. */
    rg_index_plan plan = {0};
    PY_RUN(call, rg_index_plan_make, &plan, self->plan.in_rank, self->plan.in_shape, e.entries,
           e.count);
    int64_t out_coord[RG_MAX_RANK], in_coord[RG_MAX_RANK];
    const int rank = py_read_ints(call, "out_coord", py_get_object(call, "out_coord"), out_coord);
    if (rank != plan.out_rank)
        py_fail(call, PyExc_ValueError, "out_coord has %d entries, but the result has rank %d",
                rank, plan.out_rank);
    PY_RUN(call, rg_index_plan_in_coord, in_coord, &plan, e.entries, out_coord);
    if (!call->failed)
        py_add_result(call, py_make_int_tuple(in_coord, plan.in_rank));
}

static PyObject *get_out_shape(PyObject *self, void *unused)
{
    (void)unused;
    const rg_index_plan *plan = &((plan_object *)self)->plan;
    return py_make_int_tuple(plan->out_shape, plan->out_rank);
}

static PyObject *get_adjacent(PyObject *self, void *unused)
{
    (void)unused;
    return PyBool_FromLong(((plan_object *)self)->plan.adjacent);
}

static PyObject *get_dimension_map(PyObject *self, void *is_ix_map)
{
    const rg_index_plan *plan = &((plan_object *)self)->plan;
    int64_t values[RG_MAX_RANK];
    for (int i = 0; i < plan->in_rank; i++)
        values[i] = is_ix_map ? plan->ix_map[i] : plan->dim_map[i];
    PyObject *tuple = py_make_int_tuple(values, plan->in_rank);
    PyObject *list = tuple ? PySequence_List(tuple) : NULL;
    Py_XDECREF(tuple);
    return list;
}

static int read_axis(py_call *call)
{
    const int64_t axis = py_get_int(call, "axis");
    if (axis < INT_MIN || axis > INT_MAX)
        py_fail(call, PyExc_IndexError, "axis is %lld, but no tensor has more than %d dimensions",
                (long long)axis, RG_MAX_RANK);
    return (int)axis;
}

PY_FUNCTION(
    take, "x, indices, axis=0, *, out=None, ctx=None",
    "numpy.take: the shape of the integer `indices` replaces dimension `axis` of `x`. With\n"
    "axis 0 it is an embedding lookup.")
{
    const py_gather_source x = py_get_gather_source(call, "x");
    const rg_tensor *indices = py_get_input(call, "indices");
    const int axis = read_axis(call);
    rg_tensor *spec = py_allocate_view(call);
    spec->dtype = x.spec->dtype;
    if (!py_has_argument(call, "out") || x.data != x.spec)
        PY_CHECK(call, rg_take_shape, spec, x.spec, indices, axis);
    const rg_tensor *out = py_match_gather_source(call, x, py_add_output(call, spec));
    PY_RUN(call, rg_take, out, x.data, indices,
           axis < 0 && x.data != x.spec ? axis + x.spec->rank : axis);
}

PY_FUNCTION(
    take_along_axis, "x, indices, axis, *, out=None, ctx=None",
    "numpy.take_along_axis: `indices` has the rank of `x` and selects along `axis`, and the\n"
    "other dimensions broadcast.")
{
    const rg_tensor *x = py_get_input(call, "x"), *indices = py_get_input(call, "indices");
    const int axis = read_axis(call);
    rg_tensor *spec = py_allocate_view(call);
    spec->dtype = x->dtype;
    if (!py_has_argument(call, "out"))
        PY_CHECK(call, rg_take_along_axis_shape, spec, x, indices, axis);
    const rg_tensor *out = py_add_output(call, spec);
    PY_RUN(call, rg_take_along_axis, out, x, indices, axis);
}

PY_FUNCTION(
    put_along_axis, "x, indices, values, axis, *, ctx=None",
    "numpy.put_along_axis, in place: writes `values`, which broadcasts, to the elements of `x`\n"
    "that `indices` selects along `axis`. The last duplicate wins.")
{
    const rg_tensor *x = py_get_target(call, "x"), *indices = py_get_input(call, "indices");
    const rg_tensor *values = py_get_values(call, "values", x->dtype);
    const int axis = read_axis(call);
    PY_RUN(call, rg_put_along_axis, x, indices, values, axis);
}

PY_FUNCTION(
    index_reduce, "x, indices, values, op='sum', axis=0, *, ctx=None",
    "x[indices[i]] op= values[i] along `axis`, in place and in index order, for 1-D\n"
    "`indices` and `op` 'sum', 'min' or 'max'. `values` broadcasts. 16-bit floats are summed\n"
    "in float32 and rounded once.")
{
    static const char *const ops[] = {"sum", "min", "max", NULL};
    const rg_tensor *x = py_get_target(call, "x"), *indices = py_get_input(call, "indices");
    const rg_tensor *values = py_get_values(call, "values", x->dtype);
    const rg_reduction op = py_get_choice(call, "op", ops);
    const int axis = read_axis(call);
    PY_RUN(call, rg_index_reduce, x, indices, values, op, axis);
}

#define LEADING_RANK_DOC                                                                           \
    "\n\nAn index is flat over the first `leading_rank` dimensions of `table`, which may have "    \
    "any\n"                                                                                        \
    "strides. One that is too large is an IndexError."

static int read_leading_rank(py_call *call)
{
    return (int)py_get_int_in_range(call, "leading_rank", 1, RG_MAX_RANK);
}

PY_FUNCTION(gather_rows, "table, indices, value=0, leading_rank=1, *, out=None, ctx=None",
            "table[indices], with rows of `value` where an index is negative." LEADING_RANK_DOC)
{
    py_gather_source table = py_get_gather_source(call, "table");
    const rg_tensor *indices = py_get_input(call, "indices");
    const rg_scalar value = py_get_scalar(call, "value", table.spec->dtype);
    const int leading_rank = read_leading_rank(call);
    rg_tensor *spec = py_allocate_view(call);
    spec->dtype = table.spec->dtype;
    if (!py_has_argument(call, "out") || table.data != table.spec)
        PY_CHECK(call, rg_gather_rows_shape, spec, table.spec, indices, leading_rank);
    /* The bytes of an unaligned table can be filled only with zeros. */
    if (table.data != table.spec && value.as.u != 0)
        table.data = table.spec = py_get_input(call, "table");
    const rg_tensor *out = py_match_gather_source(call, table, py_add_output(call, spec));
    PY_RUN(call, rg_gather_rows, out, table.data, indices, value, leading_rank);
}

PY_FUNCTION(
    scatter_rows, "table, indices, rows, leading_rank=1, *, ctx=None",
    "table[indices] = rows, in place, skipping negative indices. `rows` broadcasts, and the\n"
    "last duplicate wins." LEADING_RANK_DOC)
{
    const rg_tensor *table = py_get_target(call, "table"), *indices = py_get_input(call, "indices");
    const rg_tensor *rows = py_get_values(call, "rows", table->dtype);
    const int leading_rank = read_leading_rank(call);
    PY_RUN(call, rg_scatter_rows, table, indices, rows, leading_rank);
}

PY_FUNCTION(
    combine_rows, "rows, indices, weights, *, out=None, ctx=None",
    "out[t] = the sum of weights[t, j] * rows[indices[t, j]] for ascending j, skipping\n"
    "negative indices. `indices` and `weights` are [count, k]. The result has the float type\n"
    "of `rows`, and is computed in float32, or in float64 for float64 rows.")
{
    const rg_tensor *rows = py_get_input(call, "rows"), *indices = py_get_input(call, "indices");
    PyObject *weight_object = py_get_object(call, "weights");
    const rg_tensor *weights =
        PyList_Check(weight_object) || PyTuple_Check(weight_object)
            ? py_get_values(call, "weights", rows->dtype == RG_FLOAT64 ? RG_FLOAT64 : RG_FLOAT32)
            : py_get_input(call, "weights");
    rg_tensor *spec = py_allocate_view(call);
    *spec = *rows;
    spec->shape[0] = py_get_extent(indices, 0);
    const rg_tensor *out = py_add_output(call, spec);
    PY_RUN(call, rg_combine_rows, out, rows, indices, weights);
}

PY_TOPIC(indexing)
{
    static PyMethodDef functions[] = {
        PY_ENTRY(index),
        PY_ENTRY(index_put),
        PY_ENTRY(index_plan),
        PY_ENTRY(take),
        PY_ENTRY(take_along_axis),
        PY_ENTRY(put_along_axis),
        PY_ENTRY(index_reduce),
        PY_ENTRY(gather_rows),
        PY_ENTRY(scatter_rows),
        PY_ENTRY(combine_rows),
        {0},
    };
    static PyMethodDef methods[] = {PY_ENTRY(in_coord), {0}};
    static PyGetSetDef getters[] = {
        {"out_shape", get_out_shape, NULL, "The shape of the result.", NULL},
        {"dim_map", get_dimension_map, NULL,
         "For each input dimension: its output dimension, or -1 if it is indexed.", NULL},
        {"ix_map", get_dimension_map, NULL,
         "For each input dimension: the entry that indexes it, or -1.",
         &plan_type /* any pointer */},
        {"adjacent", get_adjacent, NULL, "Whether the entries that are arrays are consecutive.",
         NULL},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_doc, "How an index expression maps its result to its input. Made by index_plan."},
        {Py_tp_dealloc, deallocate_plan},
        {Py_tp_methods, methods},
        {Py_tp_getset, getters},
        {0},
    };
    static PyType_Spec spec = {"ragged.IndexPlan", sizeof(plan_object), 0,
                               Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    plan_type = py_add_type(package, &spec);
    return plan_type ? PyModule_AddFunctions(package, functions) : -1;
}
