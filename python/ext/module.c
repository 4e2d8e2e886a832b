/* The extension module ragged._ragged, which the package re-exports. */
#include "binding.h"

PyObject *py_package;
static py_topic *topics;

void py_register_topic(py_topic *topic)
{
    topic->next = topics;
    topics = topic;
}

PyTypeObject *py_add_type(PyObject *module, PyType_Spec *spec)
{
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

PyObject *py_add_module(PyObject *package, const char *name, const char *doc)
{
    char qualified_name[64];
    snprintf(qualified_name, sizeof qualified_name, "ragged.%s", name);
    PyObject *module = PyImport_AddModule(qualified_name);
    return module && PyModule_SetDocString(module, doc) == 0 &&
                   PyModule_AddObjectRef(package, name, module) == 0
               ? module
               : NULL;
}

PyMODINIT_FUNC PyInit__ragged(void);

PyMODINIT_FUNC PyInit__ragged(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ragged._ragged",
                                     .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    py_package = Py_XNewRef(module);
    if (module && PyModule_AddStringConstant(module, "__version__", rg_version()) < 0)
        Py_CLEAR(module);
    for (const py_topic *topic = topics; module && topic; topic = topic->next)
        if (topic->initialize(module) < 0)
            Py_CLEAR(module);
    return module;
}
