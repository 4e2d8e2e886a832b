/* ragged.layout.Layout: an immutable value. */
#include "layout.h"

PyTypeObject *py_layout_type;

static const rg_layout *get_layout(PyObject *self)
{
    return &((py_layout *)self)->value;
}

PY_CONSTRUCTOR(Layout, "shape, stride=None, order='lex'",
               "A function from indices and coordinates to offsets.\n\n`shape` and `stride` are "
               "IntTuples of the same nesting; the default stride is compact. `order` is 'lex' "
               "(last mode fastest) or 'colex' (first mode fastest). Called with a coordinate that "
               "holds None, it returns the Layout of those modes.")
{
    rg_layout layout;
    py_tuple_read(call, "shape", &layout.shape);
    const rg_tuple *stride = py_tuple_optional(call, "stride", &layout.stride);
    const rg_order order = py_order(call);
    PY_CHECK(call, rg_layout_make, &layout, &layout.shape, stride, order);
    py_return_layout(call, &layout);
}

static void call_size_query(py_call *call,
                            rg_status (*function)(int64_t *, const rg_layout *, rg_error *))
{
    int64_t value;
    PY_CHECK(call, function, &value, get_layout(call->self));
    py_return_int(call, &value);
}

PY_FUNCTION(size, "", "The number of indices.")
{
    call_size_query(call, rg_layout_size);
}

PY_FUNCTION(cosize, "", "1 + the largest offset when every stride is taken as positive.")
{
    call_size_query(call, rg_layout_cosize);
}

static void evaluate_layout(py_call *call)
{
    const rg_layout *a = get_layout(call->self);
    rg_tuple coord;
    rg_layout sliced;
    int64_t offset;
    if (rg_layout_has_none(py_tuple_read(call, "coord", &coord))) {
        PY_CHECK(call, rg_layout_slice_and_offset, &sliced, &offset, &coord, a);
        py_return_layout(call, &sliced);
    } else {
        PY_CHECK(call, rg_layout_crd2idx, &offset, &coord, &a->shape, &a->stride, a->order);
        py_return_int(call, &offset);
    }
}

/* layout(1, 2) is layout((1, 2)). */
static PyObject *layout_call(PyObject *self, PyObject *args, PyObject *keywords)
{
    static py_signature signature = {.name = "Layout.__call__", .parameters = "coord"};
    if (keywords && PyDict_Size(keywords) > 0)
        return PyErr_Format(PyExc_TypeError, "a Layout takes no keyword arguments");
    const Py_ssize_t count = PyTuple_Size(args);
    PyObject *coord = count == 1 ? PyTuple_GetItem(args, 0) : args;
    return py_invoke(&signature, evaluate_layout, self, &coord, count > 0, NULL);
}

static PyObject *get_shape(PyObject *self, void *unused)
{
    (void)unused;
    return py_create_tuple_object(&get_layout(self)->shape);
}

static PyObject *get_stride(PyObject *self, void *unused)
{
    (void)unused;
    return py_create_tuple_object(&get_layout(self)->stride);
}

static PyObject *get_order(PyObject *self, void *unused)
{
    (void)unused;
    return PyUnicode_FromString(py_orders[get_layout(self)->order]);
}

/* The constructor's arguments, which are also what is shown, hashed and pickled. */
static PyObject *get_constructor_arguments(PyObject *self, PyObject *unused)
{
    (void)unused;
    return Py_BuildValue("NNN", get_shape(self, NULL), get_stride(self, NULL),
                         get_order(self, NULL));
}

static PyObject *layout_repr(PyObject *self)
{
    PyObject *arguments = get_constructor_arguments(self, NULL);
    PyObject *text = arguments ? PyUnicode_FromFormat("Layout%R", arguments) : NULL;
    Py_XDECREF(arguments);
    return text;
}

static PyObject *layout_str(PyObject *self)
{
    char text[RG_LAYOUT_TEXT];
    rg_error err;
    return rg_layout_to_text(text, sizeof text, get_layout(self), &err) == RG_OK
               ? PyUnicode_FromString(text)
               : py_raise_error(&err);
}

static Py_hash_t layout_hash(PyObject *self)
{
    PyObject *arguments = get_constructor_arguments(self, NULL);
    const Py_hash_t hash = arguments ? PyObject_Hash(arguments) : -1;
    Py_XDECREF(arguments);
    return hash;
}

static PyObject *layout_compare(PyObject *self, PyObject *other, int op)
{
    if (!Py_IS_TYPE(other, py_layout_type) || (op != Py_EQ && op != Py_NE))
        return Py_NewRef(Py_NotImplemented);
    const rg_layout *a = get_layout(self), *b = get_layout(other);
    const bool equal = a->order == b->order && rg_tuple_equal(&a->shape, &b->shape) &&
                       rg_tuple_equal(&a->stride, &b->stride);
    return PyBool_FromLong(equal == (op == Py_EQ));
}

static Py_ssize_t layout_rank(PyObject *self)
{
    return rg_tuple_rank(&get_layout(self)->shape);
}

static PyObject *layout_mode(PyObject *self, Py_ssize_t index)
{
    const rg_layout *a = get_layout(self);
    if (index < 0 || index >= layout_rank(self))
        return PyErr_Format(PyExc_IndexError, "mode %zd is out of range for a Layout of rank %zd",
                            index < 0 ? index - layout_rank(self) : index, layout_rank(self));
    const rg_layout mode = {rg_tuple_mode(&a->shape, (int)index),
                            rg_tuple_mode(&a->stride, (int)index), a->order};
    return py_create_layout_object(&mode);
}

int py_layout_type_init(PyObject *module)
{
    static PyMethodDef methods[] = {
        PY_ENTRY(size),
        PY_ENTRY(cosize),
        {"__getnewargs__", get_constructor_arguments, METH_NOARGS, NULL},
        {0},
    };
    static PyGetSetDef fields[] = {
        {"shape", get_shape, NULL, "The extents, as an IntTuple.", NULL},
        {"stride", get_stride, NULL, "The strides, nested as the shape.", NULL},
        {"order", get_order, NULL, "'lex' or 'colex'.", NULL},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_new, Layout_new},
        {Py_tp_doc, (void *)Layout_doc},
        {Py_tp_dealloc, py_free_instance},
        {Py_tp_methods, methods},
        {Py_tp_getset, fields},
        {Py_tp_call, layout_call},
        {Py_tp_repr, layout_repr},
        {Py_tp_str, layout_str},
        {Py_tp_hash, layout_hash},
        {Py_tp_richcompare, layout_compare},
        {Py_sq_length, layout_rank},
        {Py_sq_item, layout_mode},
        {0},
    };
    static PyType_Spec spec = {"ragged.layout.Layout", sizeof(py_layout), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
    py_layout_type = py_add_type(module, &spec);
    return py_layout_type ? 0 : -1;
}
