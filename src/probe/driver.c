/* The child's side of the driver probe: the only code that loads NVIDIA's library. */
#include "probe/probe.h"

#include "os/machine.h"
#include "probe/facts.h"
#include "wrap/json.h"

enum { CUDA_NO_DEVICE = 100, MOST_DEVICES = 1024 };
enum { ATTRIBUTE_INTEGRATED = 18, ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76 };

typedef struct {
    int (*get_version)(int *version);
    int (*start)(unsigned flags);
    int (*count_devices)(int *count);
    int (*get_device)(int *device, int index);
    int (*get_attribute)(int *value, int attribute, int device);
} Driver;

static bool driver_bind(void *library, Driver *driver)
{
    *driver = (Driver){
        .get_version = (int (*)(int *))os_library_function(library, "cuDriverGetVersion"),
        .start = (int (*)(unsigned))os_library_function(library, "cuInit"),
        .count_devices = (int (*)(int *))os_library_function(library, "cuDeviceGetCount"),
        .get_device = (int (*)(int *, int))os_library_function(library, "cuDeviceGet"),
        .get_attribute =
            (int (*)(int *, int, int))os_library_function(library, "cuDeviceGetAttribute"),
    };
    return driver->get_version && driver->start && driver->count_devices && driver->get_device &&
           driver->get_attribute;
}

/* This and the next give the driver's error code, or 0. */
static int add_device(Arena *arena, const Driver *driver, int index, Json *answer)
{
    int device = 0, major = 0, minor = 0, integrated = 0;
    int code = driver->get_device(&device, index);
    code = code ? code : driver->get_attribute(&major, ATTRIBUTE_MAJOR, device);
    code = code ? code : driver->get_attribute(&minor, ATTRIBUTE_MINOR, device);
    code = code ? code : driver->get_attribute(&integrated, ATTRIBUTE_INTEGRATED, device);
    json_add(arena, json_get(answer, "gpus"), NULL,
             json_text(arena, text_format(arena, "%d.%d", major, minor)));
    if (integrated)
        json_set(arena, answer, "integrated", json_flag(arena, true));
    return code;
}

static int ask(Arena *arena, const Driver *driver, Json *answer)
{
    int version = 0, count = 0;
    int code = driver->get_version(&version);
    if (code)
        return code;
    json_set(arena, answer, "version",
             json_text(arena, text_format(arena, "%d.%d", version / 1000, version % 1000 / 10)));
    json_set(arena, answer, "gpus", json_new(arena, JSON_ARRAY));
    code = driver->start(0);
    if (code == CUDA_NO_DEVICE)
        return 0;
    code = code ? code : driver->count_devices(&count);
    for (int i = 0; i < count && i < MOST_DEVICES && !code; i++)
        code = add_device(arena, driver, i, answer);
    return code;
}

const char *probe_driver_answer(Arena *arena)
{
    Json *answer = json_new(arena, JSON_OBJECT);
    const char *why = "it lacks functions that every driver has";
    void *library = os_load_library(arena, os_cuda_layout(arena).name, &why);
    Driver driver;
    if (library && driver_bind(library, &driver))
        json_set(arena, answer, "code", json_number(arena, ask(arena, &driver, answer)));
    else
        json_set(arena, answer, "unloadable", json_text(arena, why));
    return text_format(arena, DRIVER_ANSWER_MARK "%s", json_print(arena, answer).data);
}
