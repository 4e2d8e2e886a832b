/* Selection by mask, and ragged.MaskState. */
#include "binding.h"

typedef struct mask_state {
    PyObject_HEAD
    rg_mask_state *state;
    py_context *context;
    py_array_kind kind;
    rg_tensor spec; /* bool, with the mask's shape */
} mask_state;

/* The state gives the size of the result, so the mask is not read again. */
static void select_by_state(py_call *call, rg_mask_state *state, const rg_tensor *mask,
                            py_gather_source x, const rg_select_options *options)
{
    const bool allocates = !py_has_argument(call, "out") && !py_has_argument(call, "count");
    int64_t row_count = 0;
    if (allocates)
        PY_RUN(call, rg_mask_state_count, &row_count, state);
    if (allocates && options && options->invert)
        row_count = rg_tensor_elements(mask) - row_count;
    const rg_tensor *spec =
        py_concat_specs(call, PY_VECTOR_SPEC(x.spec->dtype, row_count), x.spec, mask->rank);
    if (allocates) {
        const rg_tensor *out = py_match_gather_source(call, x, py_add_output(call, spec));
        PY_RUN(call, rg_selective_get, out, NULL, state, x.data, options);
        return;
    }
    for (py_dynamic_output s = py_begin_dynamic_output(call, spec, 0);
         py_advance_output(call, &s);) {
        const rg_tensor *out = py_match_gather_source(call, x, s.out);
        PY_RUN(call, rg_selective_get, out, s.count, state, x.data, options);
    }
}

PY_FUNCTION(masked_select, "x, mask, *, out=None, count=None, ctx=None",
            "x[mask], for a `mask` over the leading dimensions of `x`." PY_COUNT_DOC)
{
    const py_gather_source x = py_get_gather_source(call, "x");
    const rg_tensor *mask = py_get_mask(call, "mask");
    if (!py_has_argument(call, "out")) {
        rg_mask_state *state = NULL;
        PY_RUN(call, rg_mask_state_create, &state, mask);
        select_by_state(call, state, mask, x, NULL);
        rg_mask_state_destroy(state);
        return;
    }
    for (py_dynamic_output s = py_begin_dynamic_output(call, x.spec, 0);
         py_advance_output(call, &s);) {
        const rg_tensor *out = py_match_gather_source(call, x, s.out);
        PY_RUN(call, rg_masked_select, out, s.count, x.data, mask);
    }
}

PY_FUNCTION(nonzero, "mask, *, dtype=None, out=None, count=None, ctx=None",
            "Flat positions of the true elements of `mask`, ascending. `dtype` is int64 (the\n"
            "default) or int32." PY_COUNT_DOC)
{
    py_mark_nondifferentiable(call);
    const rg_tensor *mask = py_get_mask(call, "mask");
    const rg_tensor *spec = PY_INDEX_SPEC(call, 0);
    for (py_dynamic_output s = py_begin_dynamic_output(call, spec, 0); py_advance_output(call, &s);)
        PY_RUN(call, rg_nonzero, s.out, s.count, mask);
}

PY_CONSTRUCTOR(MaskState, "mask, *, ctx=None",
               "A `mask`, scanned once and copied, for any number of later calls. It covers the\n"
               "leading dimensions of the tensors that it is used on.")
{
    const rg_tensor *mask = py_get_mask(call, "mask");
    mask_state *self = py_create_instance(call);
    PY_RUN(call, rg_mask_state_create, &self->state, mask);
    if (call->failed)
        return;
    self->context = (py_context *)Py_NewRef((PyObject *)call->context);
    self->kind = call->kind;
    self->spec = rg_tensor_host(NULL, RG_BOOL, mask->rank, mask->shape);
}

static void deallocate_state(PyObject *self)
{
    rg_mask_state_destroy(((mask_state *)self)->state);
    Py_XDECREF((PyObject *)((mask_state *)self)->context);
    py_free_instance(self);
}

/* The state counts as one of the call's inputs. */
static const mask_state *use_state(py_call *call)
{
    const mask_state *self = (mask_state *)call->self;
    if (!call->context)
        call->context = self->context;
    call->kind = self->kind;
    call->on_device = self->kind == PY_DEVICE;
    return self;
}

PY_FUNCTION(count, "", "The number of true elements. Only the first of count, any and all waits.")
{
    const mask_state *self = use_state(call);
    int64_t count = 0;
    PY_RUN(call, rg_mask_state_count, &count, self->state);
    if (!call->failed)
        py_add_result(call, PyLong_FromLongLong(count));
}

static void run_query(py_call *call,
                      rg_status (*query)(rg_context *, bool *, rg_mask_state *, rg_error *))
{
    const mask_state *self = use_state(call);
    bool result = false;
    PY_RUN(call, query, &result, self->state);
    py_add_result(call, PyBool_FromLong(result));
}

PY_FUNCTION(any, "", "Whether any element is true.")
{
    run_query(call, rg_mask_state_any);
}

PY_FUNCTION(all, "", "Whether every element is true.")
{
    run_query(call, rg_mask_state_all);
}

static rg_select_options get_select_options(py_call *call)
{
    rg_select_options options = RG_SELECT_DEFAULTS;
    options.invert = py_get_bool(call, "inv");
    options.spare_rows = py_get_bool(call, "spare_rows");
    return options;
}

PY_FUNCTION(selective_get, "x, inv=False, *, out=None, count=None, ctx=None",
            "x[mask], or with `inv` x[~mask]." PY_COUNT_DOC)
{
    const mask_state *self = use_state(call);
    const py_gather_source x = py_get_gather_source(call, "x");
    const rg_select_options options = get_select_options(call);
    select_by_state(call, self->state, &self->spec, x, &options);
}

#define UPDATE_PARAMETERS "x, out, inv=False, *, spare_rows=False, ctx=None"
#define UPDATE_DOC                                                                                 \
    ", in place; with `inv`, on the false elements. `x` broadcasts. With\n"                        \
    "`spare_rows` it may have more rows than are selected."

static void run_update(py_call *call,
                       rg_status (*operation)(rg_context *, const rg_tensor *,
                                              const rg_mask_state *, const rg_tensor *,
                                              const rg_select_options *, rg_error *))
{
    const mask_state *self = use_state(call);
    const rg_tensor *out = py_get_target(call, "out"), *x = py_get_values(call, "x", out->dtype);
    const rg_select_options options = get_select_options(call);
    PY_RUN(call, operation, out, self->state, x, &options);
}

PY_FUNCTION(selective_put, UPDATE_PARAMETERS, "out[mask] = x" UPDATE_DOC)
{
    run_update(call, rg_selective_put);
}

PY_FUNCTION(selective_add, UPDATE_PARAMETERS, "out[mask] += x" UPDATE_DOC)
{
    run_update(call, rg_selective_add);
}

static void add_mask_result(py_call *call, bool invert, bool is_on_host)
{
    const mask_state *self = use_state(call);
    if (is_on_host && call->kind == PY_DEVICE)
        call->kind = PY_NUMPY;
    const rg_tensor *out = py_add_output(call, &self->spec);
    PY_RUN(call, rg_mask_state_get_mask, out, self->state, invert);
}

PY_FUNCTION(mask, "", "A new bool array of the mask, of the kind that the state was made from.")
{
    add_mask_result(call, false, false);
}

PY_FUNCTION(inv_mask, "", "A new bool array of the negated mask.")
{
    add_mask_result(call, true, false);
}

PY_FUNCTION(cpu_mask, "", "A new bool array of the mask, in host memory.")
{
    add_mask_result(call, false, true);
}

/* The getter of an attribute whose closure is the PyMethodDef of a method without parameters. */
static PyObject *call_getter_method(PyObject *self, void *closure)
{
    PyObject *method = PyCFunction_New(closure, self);
    PyObject *result = method ? PyObject_CallNoArgs(method) : NULL;
    Py_XDECREF(method);
    return result;
}

PY_FUNCTION(__reduce__, "", "Pickles the mask and the context.")
{
    PyObject *self = call->self, *mask = py_keep_alive(call, mask_entry(self, NULL, 0, NULL));
    PyObject *copyreg = mask ? py_keep_alive(call, PyImport_ImportModule("copyreg")) : NULL;
    if (copyreg)
        py_add_result(call,
                      Py_BuildValue("N(O(O){sO})", PyObject_GetAttrString(copyreg, "__newobj_ex__"),
                                    Py_TYPE(self), mask, "ctx", ((mask_state *)self)->context));
}

PY_TOPIC(select)
{
    static PyMethodDef functions[] = {
        PY_ENTRY(masked_select),
        PY_ENTRY(nonzero),
        {0},
    };
    static PyMethodDef methods[] = {
        PY_ENTRY(count),         PY_ENTRY(any),
        PY_ENTRY(all),           PY_ENTRY(selective_get),
        PY_ENTRY(selective_put), PY_ENTRY(selective_add),
        PY_ENTRY(__reduce__),    {0},
    };
    static PyMethodDef getters[] = {PY_ENTRY(mask), PY_ENTRY(inv_mask), PY_ENTRY(cpu_mask)};
    static PyGetSetDef properties[4];
    for (int i = 0; i < 3; i++) /* a method's text starts with its signature and an empty line */
        properties[i] = (PyGetSetDef){getters[i].ml_name, call_getter_method, NULL,
                                      strstr(getters[i].ml_doc, "\n\n") + 2, &getters[i]};
    static PyType_Slot slots[] = {
        {Py_tp_new, MaskState_new},        {Py_tp_doc, (void *)MaskState_doc},
        {Py_tp_dealloc, deallocate_state}, {Py_tp_methods, methods},
        {Py_tp_getset, properties},        {0},
    };
    static PyType_Spec spec = {"ragged.MaskState", sizeof(mask_state), 0, Py_TPFLAGS_IMMUTABLETYPE,
                               slots};
    return py_add_type(package, &spec) ? PyModule_AddFunctions(package, functions) : -1;
}
