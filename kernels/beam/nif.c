/* The NIF behind QnxKernels: one call of qk_run on a binary. */
#include "vm.h"

#include <qk.h>
#include <stdbool.h>
#include <string.h>

#ifdef _WIN32
static VmInspectBinary *enif_inspect_binary;
static VmMakeBadarg *enif_make_badarg;
static VmMakeInt *enif_make_int;
static VmMakeNewBinary *enif_make_new_binary;
#else
VmInspectBinary enif_inspect_binary;
VmMakeBadarg enif_make_badarg;
VmMakeInt enif_make_int;
VmMakeNewBinary enif_make_new_binary;
#endif

/* As QnxKernels.Nif packs them. */
typedef struct {
    int32_t family;
    uint32_t flags;
    int32_t word_bits, exponent_bits, fraction_bits;
    uint32_t threads;
    uint64_t blocks, inner, seed;
} Settings;

static bool is_aligned(const unsigned char *data)
{
    return (uintptr_t)data % _Alignof(float) == 0;
}

static qk_status floats_round(const Settings *settings, const VmBinary *values,
                              const VmBinary *entries, unsigned char *output)
{
    /* A part of another binary may start at any byte. */
    const void *input = is_aligned(values->data) || values->size == 0
                            ? values->data
                            : memcpy(output, values->data, values->size);
    qk_call call = {
        .size = sizeof call,
        .family = settings->family,
        .dialect = QK_DIALECT_IEEE,
        .flags = settings->flags,
        .word_bits = settings->word_bits,
        .exponent_bits = settings->exponent_bits,
        .fraction_bits = settings->fraction_bits,
        .count = values->size / sizeof(float),
        .blocks = settings->blocks,
        .inner = settings->inner,
        .entry_count = entries->size / sizeof(float),
        .seed = settings->seed,
        .scale = 1,
        .input = input,
        .output = (void *)output,
        .entries = (const void *)entries->data,
    };
    return qk_run(&call, &(qk_options){.size = sizeof(qk_options), .threads = settings->threads});
}

/* Takes the values, a table's entries and the settings. Gives a binary, or a qk_status. */
static VmTerm run(VmCall *call, int count, const VmTerm arguments[])
{
    (void)count;
    VmBinary values, entries, packed;
    Settings settings;
    if (!enif_inspect_binary(call, arguments[0], &values) || values.size % sizeof(float) ||
        !enif_inspect_binary(call, arguments[1], &entries) ||
        (entries.size && !is_aligned(entries.data)) ||
        !enif_inspect_binary(call, arguments[2], &packed) || packed.size != sizeof settings)
        return enif_make_badarg(call);
    memcpy(&settings, packed.data, sizeof settings);
    VmTerm result;
    unsigned char *output = enif_make_new_binary(call, values.size, &result);
    qk_status status = floats_round(&settings, &values, &entries, output);
    return status == QK_OK ? result : enif_make_int(call, status);
}

/* It keeps no state, so its module can be loaded again. */
static int upgrade(VmCall *call, void **state, void **old_state, VmTerm options)
{
    (void)call;
    (void)state;
    (void)old_state;
    (void)options;
    return 0;
}

static const VmFunction functions[] = {{"run", 3, run, 0}, {"run_dirty", 3, run, VM_DIRTY_CPU}};

/* Not constant: the VM may write to it. */
static VmEntry entry = {
    .major = VM_MAJOR,
    .minor = VM_MINOR,
    .module = "Elixir.QnxKernels.Nif",
    .function_count = sizeof functions / sizeof *functions,
    .functions = functions,
    .upgrade = upgrade,
    .variant = VM_VARIANT,
    .options = 1,
    .resource_type_size = VM_RESOURCE_TYPE_SIZE,
    .oldest = VM_OLDEST,
};

#ifdef _WIN32
__declspec(dllexport) VmEntry *nif_init(void (*const table[])(void));

VmEntry *nif_init(void (*const table[])(void))
{
    enif_inspect_binary = (VmInspectBinary *)table[VM_INSPECT_BINARY];
    enif_make_badarg = (VmMakeBadarg *)table[VM_MAKE_BADARG];
    enif_make_int = (VmMakeInt *)table[VM_MAKE_INT];
    enif_make_new_binary = (VmMakeNewBinary *)table[VM_MAKE_NEW_BINARY];
    return &entry;
}
#else
__attribute__((visibility("default"))) VmEntry *nif_init(void);

VmEntry *nif_init(void)
{
    return &entry;
}
#endif
