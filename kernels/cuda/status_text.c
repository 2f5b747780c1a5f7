/* What each failure means to a user, and the way out. */
#define QK_BUILDING
#include "qk_cuda.h"

#include "cuda/driver.h"

#include <stdbool.h>

#define PICK_AGAIN "run `qpkg upgrade` on this machine to pick a build that fits it"

/* The numbers are CUresult values, as cuda.h lists them. Each list ends with a zero. */
static const struct {
    int results[10];
    const char *text;
} driver_errors[] = {
    {{2},
     "there is no memory left to load or launch the kernels; free some on the GPU, as with "
     "`torch.cuda.empty_cache()`, or make the first call earlier"},
    {{3},
     "CUDA cannot be used in a process that was forked after its parent had used it; start workers "
     "with the `spawn` method, or quantize CPU tensors there"},
    {{4}, "the driver is shutting down; finish GPU work before the process exits"},
    {{34},
     "the `libcuda` that was found is the toolkit's stub; take its `stubs` folder off "
     "LD_LIBRARY_PATH"},
    {{36, 200, 218, 222},
     "the NVIDIA driver is too old for this build's GPU code; update the driver, or " PICK_AGAIN},
    {{46}, "the GPU is busy or reserved for another process; `nvidia-smi` shows its compute mode"},
    {{100, 101}, "the driver sees no such GPU; check CUDA_VISIBLE_DEVICES and `nvidia-smi`"},
    {{201, 400, 709},
     "the stream is another GPU's, or the GPU was reset after the kernels were loaded; use a "
     "stream "
     "of the tensor's GPU, or restart the process"},
    {{209}, "this build has no code for this GPU; " PICK_AGAIN},
    {{221, 223},
     "this build has only PTX for this GPU, and the driver's compiler is missing or switched off; "
     "unset CUDA_DISABLE_PTX_JIT, or " PICK_AGAIN},
    {{214, 220}, "the GPU reports a hardware fault; `nvidia-smi -q` has the details"},
    {{700, 702, 710, 714, 715, 716, 717, 718, 719},
     "an earlier kernel failed on this GPU, which this process can no longer use; run it again "
     "with "
     "CUDA_LAUNCH_BLOCKING=1 to find which"},
    {{802},
     "the system's GPU services are not ready; check that `nvidia-fabricmanager` is running"},
    {{803},
     "the driver's library and its kernel module differ in version; reboot, or take an outdated "
     "`compat` folder off LD_LIBRARY_PATH"},
    {{804},
     "the forward-compatibility driver does not support this GPU; take its `compat` folder off "
     "LD_LIBRARY_PATH"},
    {{900, 901, 905, 906},
     "the call conflicts with a CUDA graph capture, or that capture had already failed; call once "
     "before capturing, and during it only on the capturing stream"},
};

static const char *driver_error_text(int result)
{
    for (size_t row = 0; row < sizeof driver_errors / sizeof *driver_errors; row++) {
        for (const int *known = driver_errors[row].results; *known != 0; known++) {
            if (*known == result)
                return driver_errors[row].text;
        }
    }
    return "the NVIDIA driver reported an error; check the GPU with `nvidia-smi`, and the "
           "installation with `qpkg doctor`";
}

const char *qk_cuda_status_text(qk_status status)
{
    switch (status) {
    case QK_CUDA_NO_DRIVER:
        return "NVIDIA's driver library could not be loaded; install the driver, or start the "
               "container with GPU access";
    case QK_CUDA_OLD_DRIVER:
        return "the NVIDIA driver is older than CUDA 11; update it";
    case QK_CUDA_NOT_WARM:
        return "the kernels cannot be loaded during a CUDA graph capture; quantize any tensor on "
               "this GPU once before capturing";
    default:
        return status > QK_CUDA_DRIVER_ERROR ? driver_error_text(status - QK_CUDA_DRIVER_ERROR)
                                             : qk_status_text(status);
    }
}

const char *qk_cuda_error_name(qk_status status)
{
    Driver driver;
    const char *name = NULL;
    bool is_known = status > QK_CUDA_DRIVER_ERROR && qk_driver_open(&driver) == QK_OK &&
                    driver.error_name(status - QK_CUDA_DRIVER_ERROR, &name) == 0;
    return is_known ? name : NULL;
}
