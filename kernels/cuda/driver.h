/* The few functions of NVIDIA's driver that are used, found at run time. */
#ifndef QK_CUDA_DRIVER_H
#define QK_CUDA_DRIVER_H

#include "qk_cuda.h"

#include <stddef.h>

/* Each returns a CUresult. The driver's handles are pointers, but for a device, which is an int. */
typedef struct {
    int (*init)(unsigned flags);
    int (*error_name)(int result, const char **name);
    int (*device_get)(int *device, int ordinal);
    int (*device_attribute)(int *value, int attribute, int device);
    int (*context_retain)(void **context, int device);
    int (*context_release)(int device);
    int (*context_push)(void *context);
    int (*context_pop)(void **context);
    int (*module_load)(void **module, const void *image);
    int (*module_function)(void **function, void *module, const char *name);
    int (*stream_is_capturing)(void *stream, int *capture_status);
    int (*fill)(unsigned long long address, unsigned value, size_t count, void *stream);
    int (*launch)(void *function, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                  unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                  void *stream, void **parameters, void **extra);
} Driver;

enum { DRIVER_OUT_OF_MEMORY = 2, DRIVER_INVALID_DEVICE = 101, DRIVER_MULTIPROCESSOR_COUNT = 16 };

/* Loads the driver's library, for good. It does not initialise it. */
qk_status qk_driver_open(Driver *driver);

static inline qk_status driver_status(int result)
{
    return result == 0 ? QK_OK : QK_CUDA_DRIVER_ERROR + result;
}

#endif
