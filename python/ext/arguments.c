/* Looking up arguments, and reading flags, strings, choices and element types. */
#include "arrays.h"

const char *const py_sides[] = {"right", "left", NULL};
const char *const py_overflows[] = {"error", "keep_start", "keep_end", NULL};
const char *const py_reductions[] = {"sum", "min", "max", "mean", "first", "last", NULL};

PyObject *py_get_object(const py_call *call, const char *name)
{
    const char *const *names = call->signature->names;
    if (!call->failed)
        for (int i = 0; i < call->signature->count; i++)
            if (names[i][0] == name[0] && strcmp(names[i], name) == 0)
                return call->arguments[i];
    return Py_None;
}

bool py_has_argument(const py_call *call, const char *name)
{
    return py_get_object(call, name) != Py_None;
}

bool py_get_bool(py_call *call, const char *name)
{
    PyObject *object = py_get_object(call, name);
    if (PyUnicode_Check(object)) /* "False" would be true */
        py_fail_type(call, name, "a bool", object);
    const int truth = call->failed ? 0 : PyObject_IsTrue(object);
    call->failed |= truth < 0;
    return truth > 0;
}

const char *py_read_string(py_call *call, const char *name, PyObject *object)
{
    if (!PyUnicode_Check(object))
        py_fail_type(call, name, "a str", object);
    Py_ssize_t length = 0;
    const char *text = call->failed ? NULL : PyUnicode_AsUTF8AndSize(object, &length);
    call->failed |= !text;
    if (text && strlen(text) != (size_t)length)
        py_fail(call, PyExc_ValueError, "%s is %R, which holds a null character", name, object);
    return text && !call->failed ? text : "";
}

const char *py_get_string(py_call *call, const char *name)
{
    return py_read_string(call, name, py_get_object(call, name));
}

int py_get_choice(py_call *call, const char *name, const char *const *choices)
{
    const char *text = py_has_argument(call, name) ? py_get_string(call, name) : "none";
    for (int i = 0; choices[i]; i++)
        if (strcmp(text, choices[i]) == 0)
            return i;
    char list[256] = "";
    for (size_t i = 0, used = 0; choices[i] && used < sizeof list; i++) {
        const char *separator = choices[i + 1] ? ", " : " or ";
        used += (size_t)snprintf(list + used, sizeof list - used, "%s'%s'", i ? separator : "",
                                 choices[i]);
    }
    py_fail(call, PyExc_ValueError, "%s is %R, but must be %s", name, py_get_object(call, name),
            list);
    return 0;
}

/* Reading one of PyTorch's types costs more than a small call does, so each is cached. */
static PyObject *torch_dtypes[RG_DTYPE_COUNT];

/* The names of rg_dtype_name, with or without the prefix "torch.". */
static rg_dtype parse_dtype_name(py_call *call, PyObject *object)
{
    PyObject *printed = py_keep_alive(call, PyObject_Str(object));
    const char *text = printed ? PyUnicode_AsUTF8AndSize(printed, NULL) : NULL;
    call->failed |= !text;
    const bool torch = text && strncmp(text, "torch.", 6) == 0;
    for (rg_dtype dtype = 0; text && dtype < RG_DTYPE_COUNT; dtype++) {
        if (strcmp(torch ? text + 6 : text, rg_dtype_name(dtype)) != 0)
            continue;
        if (torch && !torch_dtypes[dtype])
            torch_dtypes[dtype] = Py_NewRef(object);
        return dtype;
    }
    return RG_DTYPE_COUNT;
}

rg_dtype py_get_dtype(py_call *call, const char *name, rg_dtype default_dtype)
{
    PyObject *object = py_get_object(call, name);
    if (object == Py_None)
        return default_dtype;
    for (rg_dtype known = 0; known < RG_DTYPE_COUNT; known++)
        if (torch_dtypes[known] == object)
            return known;
    rg_dtype dtype = py_parse_numpy_dtype(object);
    if (dtype == RG_DTYPE_COUNT)
        dtype = parse_dtype_name(call, object);
    if (dtype == RG_DTYPE_COUNT)
        py_fail(call, PyExc_TypeError, "%s is %R, but must be bool, an integer or a float type",
                name, object);
    return call->failed ? default_dtype : dtype;
}
