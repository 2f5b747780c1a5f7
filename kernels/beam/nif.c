/* The NIF behind QnxKernels: each function is one conversion of binaries by libqk. */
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
    uint32_t format_flags;
    int32_t word_bits, exponent_bits, fraction_bits;
    int32_t scaling;
    float tensor_scale;
    int32_t input_type, output_type;
    uint32_t flags;
    uint64_t threads, group_size, rows, columns, blocks, seed;
} Settings;

enum { PACKED_TENSORS = 4 };

/* In the order that Elixir has them. Those that can be float32 come first, and so stay aligned. */
#define PACKED_IN_ORDER(packed)                                                                    \
    {                                                                                              \
        &(packed).tensor_scale, &(packed).scales, &(packed).zero_points, &(packed).codes           \
    }

static size_t type_size(qk_type type)
{
    return type == QK_TYPE_FLOAT32 ? 4 : type == QK_TYPE_UINT8 ? 1 : 2;
}

/* The count cannot overflow for a shape that request_read has taken. */
static uint64_t tensor_size(const qk_tensor *tensor)
{
    return tensor->rows * tensor->columns * type_size(tensor->type);
}

/* A part of another binary may start at any byte. The VM collects the copy that it then needs. */
static void *binary_align(VmCall *call, const VmBinary *binary, qk_type type)
{
    VmTerm copy;
    if (binary->size == 0)
        return NULL;
    if ((uintptr_t)binary->data % type_size(type) == 0)
        return binary->data;
    return memcpy(enif_make_new_binary(call, binary->size, &copy), binary->data, binary->size);
}

/* Fails unless the binary has just the bytes of the tensor's type and shape. */
static bool tensor_read(VmCall *call, VmTerm term, qk_tensor *tensor)
{
    VmBinary binary;
    if (!enif_inspect_binary(call, term, &binary) || binary.size != tensor_size(tensor))
        return false;
    tensor->data = binary_align(call, &binary, tensor->type);
    return true;
}

typedef struct {
    Settings settings;
    qk_format format;
    qk_options options;
    qk_tensor input, output;
} Request;

/* Every function's first arguments are the settings, and the entries of a table or a codebook. */
static bool request_read(VmCall *call, const VmTerm arguments[], Request *request)
{
    VmBinary packed, entries;
    Settings *given = &request->settings;
    if (!enif_inspect_binary(call, arguments[0], &packed) || packed.size != sizeof *given ||
        !enif_inspect_binary(call, arguments[1], &entries))
        return false;
    memcpy(given, packed.data, sizeof *given);
    request->format = (qk_format){
        .size = sizeof(qk_format),
        .family = given->family,
        .flags = given->format_flags,
        .word_bits = given->word_bits,
        .exponent_bits = given->exponent_bits,
        .fraction_bits = given->fraction_bits,
        .scaling = given->scaling,
        .tensor_scale = given->tensor_scale,
        .group_size = given->group_size,
        .entry_count = entries.size / sizeof(float),
        .entries = binary_align(call, &entries, QK_TYPE_FLOAT32),
    };
    request->options =
        (qk_options){.size = sizeof(qk_options), .threads = (uint32_t)given->threads};
    request->input = (qk_tensor){NULL, given->rows, given->columns, given->input_type, 0};
    request->output = (qk_tensor){NULL, given->rows, given->columns, given->output_type, 0};
    return given->columns == 0 || given->rows <= SIZE_MAX / 16 / given->columns;
}

/* Each function gives a binary, or else the qk_status of the library's refusal. */
static VmTerm answer(VmCall *call, qk_status status, VmTerm result)
{
    return status == QK_OK ? result : enif_make_int(call, status);
}

static qk_status packed_describe(const Request *request, qk_packed *packed)
{
    return qk_packed_describe(&request->format, request->input.rows, request->input.columns,
                              packed);
}

static qk_status request_convert(const Request *request, qk_conversion conversion)
{
    conversion.size = sizeof conversion;
    conversion.flags = request->settings.flags;
    conversion.seed = request->settings.seed;
    conversion.format = &request->format;
    return qk_convert(&conversion, &request->options);
}

/* Only qk_run has block floating point, and only in float32. Row i is in block i % blocks. */
static qk_status blocks_round(const Request *request)
{
    const Settings *settings = &request->settings;
    if (settings->input_type != QK_TYPE_FLOAT32 || settings->output_type != QK_TYPE_FLOAT32)
        return QK_INVALID_TENSOR;
    qk_call call = {
        .size = sizeof call,
        .family = QK_FAMILY_BLOCK,
        .dialect = QK_DIALECT_IEEE,
        .flags = settings->flags,
        .word_bits = settings->word_bits,
        .count = settings->rows * settings->columns,
        .blocks = settings->blocks,
        .inner = settings->columns,
        .seed = settings->seed,
        .input = request->input.data,
        .output = request->output.data,
    };
    return qk_run(&call, &request->options);
}

/* Also takes the values. */
static VmTerm quantize(VmCall *call, int count, const VmTerm arguments[])
{
    (void)count;
    Request request;
    if (!request_read(call, arguments, &request) ||
        !tensor_read(call, arguments[2], &request.input))
        return enif_make_badarg(call);
    VmTerm result;
    request.output.data = enif_make_new_binary(call, (size_t)tensor_size(&request.output), &result);
    if (request.format.family == QK_FAMILY_BLOCK)
        return answer(call, blocks_round(&request), result);
    qk_conversion conversion = {
        .operation = QK_QUANTIZE, .input = request.input, .output = request.output};
    return answer(call, request_convert(&request, conversion), result);
}

/* Gives the bytes that each packed tensor has, as 64-bit counts. */
static VmTerm describe(VmCall *call, int count, const VmTerm arguments[])
{
    (void)count;
    Request request;
    if (!request_read(call, arguments, &request))
        return enif_make_badarg(call);
    qk_packed packed = {0};
    qk_status status = packed_describe(&request, &packed);
    const qk_tensor *tensors[] = PACKED_IN_ORDER(packed);
    uint64_t sizes[PACKED_TENSORS];
    for (size_t i = 0; i < PACKED_TENSORS; i++)
        sizes[i] = tensor_size(tensors[i]);
    VmTerm result;
    memcpy(enif_make_new_binary(call, sizeof sizes, &result), sizes, sizeof sizes);
    return answer(call, status, result);
}

static VmTerm packed_allocate(VmCall *call, qk_packed *packed)
{
    qk_tensor *tensors[] = PACKED_IN_ORDER(*packed);
    uint64_t size = 0;
    for (size_t i = 0; i < PACKED_TENSORS; i++)
        size += tensor_size(tensors[i]);
    VmTerm binary;
    unsigned char *next = enif_make_new_binary(call, (size_t)size, &binary);
    for (size_t i = 0; i < PACKED_TENSORS; next += tensor_size(tensors[i++]))
        tensors[i]->data = tensors[i]->type ? next : NULL;
    return binary;
}

/* Also takes the values. Gives the packed tensors end to end. */
static VmTerm encode(VmCall *call, int count, const VmTerm arguments[])
{
    (void)count;
    Request request;
    if (!request_read(call, arguments, &request) ||
        !tensor_read(call, arguments[2], &request.input))
        return enif_make_badarg(call);
    qk_conversion conversion = {.operation = QK_ENCODE, .input = request.input};
    qk_status status = packed_describe(&request, &conversion.packed);
    if (status != QK_OK)
        return enif_make_int(call, status);
    VmTerm result = packed_allocate(call, &conversion.packed);
    return answer(call, request_convert(&request, conversion), result);
}

/* Also takes the packed tensors, with an empty binary for each that the format lacks. */
static VmTerm decode(VmCall *call, int count, const VmTerm arguments[])
{
    (void)count;
    Request request;
    if (!request_read(call, arguments, &request))
        return enif_make_badarg(call);
    qk_conversion conversion = {.operation = QK_DECODE, .output = request.output};
    qk_status status = packed_describe(&request, &conversion.packed);
    if (status != QK_OK)
        return enif_make_int(call, status);
    qk_tensor *tensors[] = PACKED_IN_ORDER(conversion.packed);
    for (size_t i = 0; i < PACKED_TENSORS; i++) {
        if (!tensor_read(call, arguments[2 + i], tensors[i]))
            return enif_make_badarg(call);
    }
    VmTerm result;
    conversion.output.data =
        enif_make_new_binary(call, (size_t)tensor_size(&request.output), &result);
    return answer(call, request_convert(&request, conversion), result);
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

static const VmFunction functions[] = {
    {"quantize", 3, quantize, 0}, {"quantize_dirty", 3, quantize, VM_DIRTY_CPU},
    {"encode", 3, encode, 0},     {"encode_dirty", 3, encode, VM_DIRTY_CPU},
    {"decode", 6, decode, 0},     {"decode_dirty", 6, decode, VM_DIRTY_CPU},
    {"describe", 2, describe, 0},
};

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
