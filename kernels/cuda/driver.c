#include "cuda/driver.h"

#include <stdbool.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>

/* The driver installs it there. A wider search would take a DLL from the working folder. */
static void *library_open(void)
{
    return LoadLibraryExW(L"nvcuda.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
}

static bool library_find(void *library, const char *name, void *function)
{
    FARPROC address = GetProcAddress(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}
#else
#include <dlfcn.h>

/* By this name alone, so that it is the copy that torch has loaded or will load. */
static void *library_open(void)
{
    return dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
}

static bool library_find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}
#endif

/* Where cuda.h makes a name a macro for a later version, the plain symbol is the obsolete one. */
qk_status qk_driver_open(Driver *driver)
{
    void *library = library_open();
    if (!library)
        return QK_CUDA_NO_DRIVER;
    bool complete =
        library_find(library, "cuInit", &driver->init) &&
        library_find(library, "cuGetErrorName", &driver->error_name) &&
        library_find(library, "cuDeviceGet", &driver->device_get) &&
        library_find(library, "cuDeviceGetAttribute", &driver->device_attribute) &&
        library_find(library, "cuDevicePrimaryCtxRetain", &driver->context_retain) &&
        library_find(library, "cuDevicePrimaryCtxRelease_v2", &driver->context_release) &&
        library_find(library, "cuCtxPushCurrent_v2", &driver->context_push) &&
        library_find(library, "cuCtxPopCurrent_v2", &driver->context_pop) &&
        library_find(library, "cuModuleLoadData", &driver->module_load) &&
        library_find(library, "cuModuleGetFunction", &driver->module_function) &&
        library_find(library, "cuStreamIsCapturing", &driver->stream_is_capturing) &&
        library_find(library, "cuMemsetD32Async", &driver->fill) &&
        library_find(library, "cuLaunchKernel", &driver->launch);
    return complete ? QK_OK : QK_CUDA_OLD_DRIVER;
}
