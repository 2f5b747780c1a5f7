/* A libcuda.so.1 that does as its variables say:
 *   MOCK_GPUS   capabilities, as `86 90`; those after an `i` are integrated
 *   MOCK_FAULT  a code for cuInit to return, or `stub`, `hang` or `crash`
 *   MOCK_LOG    a file that gets a line for each cuInit */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int cuDriverGetVersion(int *version);
int cuInit(unsigned flags);
int cuDeviceGetCount(int *count);
int cuDeviceGet(int *device, int index);
int cuDeviceGetAttribute(int *value, int attribute, int device);

enum { INVALID_VALUE = 1, STUB = 34, NO_DEVICE = 100, FIRST_HANDLE = 40, MOST_GPUS = 8 };

static int capabilities[MOST_GPUS], gpu_count;

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

int cuDriverGetVersion(int *version)
{
    if (strcmp(setting("MOCK_FAULT"), "stub") == 0)
        return STUB;
    *version = 12040;
    return 0;
}

int cuInit(unsigned flags)
{
    FILE *log = fopen(setting("MOCK_LOG"), "a");
    if (log) {
        fputs("asked\n", log);
        fclose(log);
    }
    puts("a driver may print {anything}");
    const char *fault = setting("MOCK_FAULT"), *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (strcmp(fault, "hang") == 0)
        sleep(600);
    if (strcmp(fault, "crash") == 0)
        abort();
    if (*fault || flags)
        return flags ? INVALID_VALUE : (int)strtol(fault, NULL, 10);
    const char *rest = setting("MOCK_GPUS");
    rest += *rest == 'i';
    for (char *end; *rest && gpu_count < MOST_GPUS; rest = end)
        capabilities[gpu_count++] = (int)strtol(rest, &end, 10);
    return gpu_count == 0 || (visible && !*visible) ? NO_DEVICE : 0;
}

int cuDeviceGetCount(int *count)
{
    *count = gpu_count;
    return 0;
}

int cuDeviceGet(int *device, int index)
{
    *device = FIRST_HANDLE + index;
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    if (device < FIRST_HANDLE || device >= FIRST_HANDLE + gpu_count)
        return INVALID_VALUE;
    int capability = capabilities[device - FIRST_HANDLE];
    *value = attribute == 75   ? capability / 10
             : attribute == 76 ? capability % 10
                               : attribute == 18 && *setting("MOCK_GPUS") == 'i';
    return 0;
}
