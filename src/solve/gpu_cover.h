/* Which device code runs on which GPU. */
#pragma once

#include "model/host.h"
#include "model/requirement.h"

/* From worst to best. */
typedef enum { COVER_NONE, COVER_PTX_TOO_NEW, COVER_PTX, COVER_CUBIN } Cover;

/* Given a driver that reads its PTX. `is_jetson` also marks a Jetson newer than this qpkg. */
Cover gpu_cover_capability(const CudaCode *code, int64_t capability, bool is_jetson);
/* `gpu` is a compute capability, as `8.6`. */
Cover gpu_cover(const Host *host, const CudaCode *code, const char *gpu);
/* That of the GPU which is served worst; COVER_CUBIN when there is none. */
Cover gpu_cover_all(const Host *host, const CudaCode *code);
