/* A real extension module, which says what it was compiled for. */
#include <Python.h>

#if defined(Py_LIMITED_API)
#define KIND "abi3"
#elif defined(Py_GIL_DISABLED)
#define KIND "free-threaded"
#elif defined(Py_DEBUG)
#define KIND "debug"
#else
#define KIND "release"
#endif

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "which"};

PyMODINIT_FUNC PyInit_which(void);

PyMODINIT_FUNC PyInit_which(void)
{
    PyObject *module = PyModule_Create(&definition), *kind = PyUnicode_FromString(KIND);
    if (module && (!kind || PyObject_SetAttrString(module, "kind", kind) < 0))
        Py_CLEAR(module);
    Py_XDECREF(kind);
    return module;
}
