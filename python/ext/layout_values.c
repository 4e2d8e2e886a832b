/* Between Python's nested tuples and IntTuples, layouts and tilers. */
#include "layout.h"

const char *const py_orders[] = {"lex", "colex", NULL};

/* A tiler is read three times, once for each tuple that the C API takes. */
typedef enum tuple_component { PLAIN, TILER_SHAPE, TILER_STRIDE, TILER_PROFILE } tuple_component;

typedef struct reader {
    py_call *call;
    const char *name;
    rg_order order;
    rg_tuple *out;
    int length, leaf_count;
} reader;

static void append_token(reader *r, char token, int64_t value)
{
    const bool is_leaf = token == 'i' || token == '_';
    if (r->call->failed)
        return;
    r->leaf_count += is_leaf || (token == ')' && r->out->form[r->length - 1] == '(');
    if (r->leaf_count > RG_TUPLE_MAX_LEAVES) {
        py_fail(r->call, PyExc_ValueError, "%s has more than the limit of %d leaves", r->name,
                RG_TUPLE_MAX_LEAVES);
        return;
    }
    r->out->form[r->length++] = token;
    if (is_leaf)
        r->out->leaf[r->out->leaves++] = value;
}

static void read_node(reader *r, PyObject *object, tuple_component component, int depth);

static void read_modes(reader *r, PyObject *sequence, tuple_component component, int depth)
{
    py_call *call = r->call;
    if (depth == RG_TUPLE_MAX_DEPTH)
        py_fail(call, PyExc_ValueError, "%s is nested past the limit of depth %d", r->name,
                RG_TUPLE_MAX_DEPTH);
    append_token(r, '(', 0);
    for (Py_ssize_t i = 0; !call->failed && i < PySequence_Size(sequence); i++) {
        PyObject *item = PySequence_GetItem(sequence, i);
        call->failed = !item;
        if (item)
            read_node(r, item, component, depth + 1);
        Py_XDECREF(item);
    }
    append_token(r, ')', 0);
}

static void read_tile(reader *r, const rg_layout *tile, tuple_component component, int depth)
{
    if (tile->order != r->order)
        py_fail(r->call, PyExc_ValueError, "%s has order '%s', but the layout has order '%s'",
                r->name, py_orders[tile->order], py_orders[r->order]);
    if (component == TILER_PROFILE) {
        append_token(r, 'i', 1);
    } else if (!r->call->failed) {
        const rg_tuple *half = component == TILER_SHAPE ? &tile->shape : &tile->stride;
        PyObject *object = py_keep_alive(r->call, py_create_tuple_object(half));
        if (object)
            read_node(r, object, PLAIN, depth);
    }
}

static void read_node(reader *r, PyObject *object, tuple_component component, int depth)
{
    const bool keeps_none = component == PLAIN || component == TILER_PROFILE;
    if (PyTuple_Check(object) || PyList_Check(object))
        read_modes(r, object, component, depth);
    else if (component != PLAIN && Py_IS_TYPE(object, py_layout_type))
        read_tile(r, &((py_layout *)object)->value, component, depth);
    else if (object == Py_None)
        append_token(r, keeps_none ? '_' : 'i', !keeps_none);
    else if (PyIndex_Check(object) && !PyBool_Check(object))
        append_token(r, 'i', component == TILER_STRIDE ? 1 : py_read_int(r->call, r->name, object));
    else
        py_fail_type(r->call, r->name,
                     component == PLAIN ? "made of integers, None and tuples"
                                        : "made of Layouts, integers, None and tuples",
                     object);
}

static const rg_tuple *read_root(reader r, PyObject *object, tuple_component component)
{
    r.out->leaves = 0;
    if (!r.call->failed)
        read_node(&r, object, component, 0);
    r.out->form[r.call->failed ? 0 : r.length] = '\0';
    return r.out;
}

const rg_tuple *py_read_tuple(py_call *call, const char *name, PyObject *object, rg_tuple *storage)
{
    return read_root((reader){.call = call, .name = name, .out = storage}, object, PLAIN);
}

const rg_tuple *py_tuple_read(py_call *call, const char *name, rg_tuple *storage)
{
    return py_read_tuple(call, name, py_get_object(call, name), storage);
}

const rg_tuple *py_tuple_optional(py_call *call, const char *name, rg_tuple *storage)
{
    return py_has_argument(call, name) ? py_tuple_read(call, name, storage) : NULL;
}

void py_tiler_read(py_call *call, const char *name, rg_order order, rg_layout *b, rg_tuple *profile)
{
    PyObject *object = py_get_object(call, name);
    read_root((reader){call, name, order, &b->shape, 0, 0}, object, TILER_SHAPE);
    read_root((reader){call, name, order, &b->stride, 0, 0}, object, TILER_STRIDE);
    read_root((reader){call, name, order, profile, 0, 0}, object, TILER_PROFILE);
    b->order = order;
}

rg_order py_order(py_call *call)
{
    return (rg_order)py_get_choice(call, "order", py_orders);
}

const rg_layout *py_layout_read(py_call *call, const char *name)
{
    static const rg_layout none;
    PyObject *object = py_get_object(call, name);
    if (Py_IS_TYPE(object, py_layout_type))
        return &((py_layout *)object)->value;
    py_fail_type(call, name, "a ragged.layout.Layout", object);
    return &none;
}

static PyObject *create_node_object(const char **form, const int64_t **leaf)
{
    const char token = *(*form)++;
    if (token != '(') {
        const int64_t value = *(*leaf)++;
        return token == 'i' ? PyLong_FromLongLong(value) : Py_NewRef(Py_None);
    }
    PyObject *modes = PyList_New(0);
    while (modes && **form != ')') {
        PyObject *mode = create_node_object(form, leaf);
        if (!mode || PyList_Append(modes, mode) < 0)
            Py_CLEAR(modes);
        Py_XDECREF(mode);
    }
    ++*form;
    PyObject *tuple = modes ? PyList_AsTuple(modes) : NULL;
    Py_XDECREF(modes);
    return tuple;
}

PyObject *py_create_tuple_object(const rg_tuple *t)
{
    const char *form = t->form;
    const int64_t *leaf = t->leaf;
    return create_node_object(&form, &leaf);
}

PyObject *py_create_layout_object(const rg_layout *layout)
{
    py_layout *object = (py_layout *)PyType_GenericAlloc(py_layout_type, 0);
    if (object)
        object->value = *layout;
    return (PyObject *)object;
}

void py_return_int(py_call *call, const int64_t *value)
{
    if (!call->failed)
        py_add_result(call, PyLong_FromLongLong(*value));
}

void py_return_tuple(py_call *call, const rg_tuple *t)
{
    if (!call->failed)
        py_add_result(call, py_create_tuple_object(t));
}

void py_return_layout(py_call *call, const rg_layout *layout)
{
    if (!call->failed)
        py_add_result(call, py_create_layout_object(layout));
}
