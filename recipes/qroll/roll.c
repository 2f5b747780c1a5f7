/* `roll` for quantized tensors: it rolls their integers, and the scales along with their axis. */
#include "shim.h"

#include <stdarg.h>
#include <stdio.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

enum { MOST_TENSORS = 16, MOST_ARGUMENTS = 7 };

/* One call. After its first failure every step does nothing, so that only its end looks for one. */
typedef struct {
    Tensor input;
    List shifts, dims;
    size_t shift_count, dim_count;
    int64_t rank, *sizes;
    Tensor held[MOST_TENSORS];
    size_t held_count;
    char failure[200];
} Roll;

static bool is_sound(const Roll *roll)
{
    return roll->failure[0] == '\0';
}

__attribute__((format(printf, 3, 4))) static void require(Roll *roll, bool holds,
                                                          const char *format, ...)
{
    if (holds || !is_sound(roll))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(roll->failure, sizeof roll->failure, format, arguments);
    va_end(arguments);
}

#define TRY(roll, call) require((roll), !is_sound(roll) || (call) == 0, "roll: %s failed", #call)

static void *handle_of(Value value)
{
    return (void *)(uintptr_t)value; /* NOLINT(performance-no-int-to-ptr): torch's encoding */
}

/* Until the call ends. */
static Tensor hold(Roll *roll, Value tensor)
{
    return tensor ? roll->held[roll->held_count++] = handle_of(tensor) : NULL;
}

/* A handle for a stack to own. */
static Value give(Roll *roll, Tensor tensor)
{
    Tensor another = NULL;
    TRY(roll, aoti_torch_new_tensor_handle(tensor, &another));
    return (uintptr_t)another;
}

static Value dispatch(Roll *roll, const char *name, const char *overload, Value *stack)
{
    if (is_sound(roll))
        require(roll, torch_call_dispatcher(name, overload, stack, SHIM_VERSION) == 0,
                "roll: torch failed in %s", name);
    return is_sound(roll) ? stack[0] : 0;
}

#define CALL(roll, name, overload, ...)                                                            \
    dispatch((roll), "aten::" name, (overload), (Value[MOST_ARGUMENTS]){__VA_ARGS__})
#define ASK_INPUT(roll, name) CALL((roll), name, "", give((roll), (roll)->input))

static List list_make(Roll *roll)
{
    List list = NULL;
    TRY(roll, torch_new_list_reserve_size(1, &list));
    return list;
}

static void list_push(Roll *roll, List list, int64_t item)
{
    TRY(roll, torch_list_push_back(list, (Value)item));
}

static int64_t list_get(Roll *roll, List list, size_t index)
{
    Value item = 0;
    TRY(roll, torch_list_get_item(list, index, &item));
    return (int64_t)item;
}

static Value list_copy(Roll *roll, List list, size_t count)
{
    List copy = list_make(roll);
    for (size_t i = 0; i < count; i++)
        list_push(roll, copy, list_get(roll, list, i));
    return (uintptr_t)copy;
}

static Value list_of(Roll *roll, int64_t item)
{
    List list = list_make(roll);
    list_push(roll, list, item);
    return (uintptr_t)list;
}

/* Torch would refuse the same, but the interface prints its reasons instead of handing them on. */
static void arguments_read(Roll *roll)
{
    int32_t dtype = 0;
    TRY(roll, aoti_torch_get_dtype(roll->input, &dtype));
    TRY(roll, aoti_torch_get_dim(roll->input, &roll->rank));
    TRY(roll, aoti_torch_get_sizes(roll->input, &roll->sizes));
    TRY(roll, torch_list_size(roll->shifts, &roll->shift_count));
    TRY(roll, torch_list_size(roll->dims, &roll->dim_count));
    require(roll, dtype == DTYPE_QINT8 || dtype == DTYPE_QUINT8 || dtype == DTYPE_QINT32,
            "roll: a quantized tensor must be qint8, quint8 or qint32");
    require(roll, roll->shift_count == (roll->dim_count ? roll->dim_count : 1),
            "roll: give one shift for each of dims, or one shift and no dims");
    for (size_t i = 0; i < roll->dim_count; i++) {
        int64_t dim = list_get(roll, roll->dims, i);
        require(roll, -roll->rank <= dim && dim < roll->rank,
                "roll: dim %lld is out of range for %lld dimensions", (long long)dim,
                (long long)roll->rank);
    }
}

/* With no elements, and the input's scales and zero points. */
static Tensor probe_make(Roll *roll, bool is_matrix)
{
    Value shape = list_of(roll, is_matrix ? 1 : 0);
    if (is_matrix)
        list_push(roll, handle_of(shape), 0);
    return hold(roll, CALL(roll, "empty_quantized", "", shape, give(roll, roll->input)));
}

/* The interface cannot return a `qscheme`, and prints a backtrace when `q_scale` is refused. But a
 * new first dimension moves the axis of channels, and `equal` sees that. Only the rare scheme with
 * float zero points keeps its axis, and is told by the refusal. */
static bool scale_ask(Roll *roll, Value *scale)
{
    Tensor vector = probe_make(roll, false), matrix = probe_make(roll, true);
    Tensor widened = hold(roll, CALL(roll, "unsqueeze", "", give(roll, vector), 0));
    if (!(CALL(roll, "equal", "", give(roll, widened), give(roll, matrix)) & 1))
        return false;
    *scale = give(roll, roll->input);
    return is_sound(roll) && torch_call_dispatcher("aten::q_scale", "", scale, SHIM_VERSION) == 0;
}

static Tensor integers_roll(Roll *roll)
{
    Tensor integers = hold(roll, ASK_INPUT(roll, "int_repr"));
    return hold(roll, CALL(roll, "roll", "", give(roll, integers),
                           list_copy(roll, roll->shifts, roll->shift_count),
                           list_copy(roll, roll->dims, roll->dim_count)));
}

static Value per_tensor_roll(Roll *roll, Value scale)
{
    Tensor integers = integers_roll(roll);
    Value zero_point = ASK_INPUT(roll, "q_zero_point");
    return CALL(roll, "_make_per_tensor_quantized_tensor", "", give(roll, integers), scale,
                zero_point);
}

/* `channels` has an element for each index along `axis`. */
static Tensor channels_roll(Roll *roll, Tensor channels, int64_t axis)
{
    int64_t shift = 0, count = roll->sizes[axis];
    for (size_t i = 0; i < roll->dim_count && count; i++)
        if ((list_get(roll, roll->dims, i) + roll->rank) % roll->rank == axis)
            shift = (shift + list_get(roll, roll->shifts, i) % count) % count;
    return hold(
        roll, CALL(roll, "roll", "", give(roll, channels), list_of(roll, shift), list_of(roll, 0)));
}

static Value per_channel_roll(Roll *roll)
{
    int64_t axis = (int64_t)ASK_INPUT(roll, "q_per_channel_axis");
    require(roll, 0 <= axis && axis < roll->rank,
            "roll: the tensor's channels lie along an axis that it does not have");
    if (!is_sound(roll))
        return 0;
    require(roll, roll->dim_count > 0,
            "roll: a tensor that is quantized per channel needs dims, since its elements would "
            "leave their scales behind");
    Tensor integers = integers_roll(roll);
    Tensor scales = channels_roll(roll, hold(roll, ASK_INPUT(roll, "q_per_channel_scales")), axis);
    Tensor zero_points =
        channels_roll(roll, hold(roll, ASK_INPUT(roll, "q_per_channel_zero_points")), axis);
    return CALL(roll, "_make_per_channel_quantized_tensor", "", give(roll, integers),
                give(roll, scales), give(roll, zero_points), (Value)axis);
}

static void roll_kernel(Value *stack, uint64_t argument_count, uint64_t result_count)
{
    (void)argument_count;
    (void)result_count;
    Roll roll = {.shifts = handle_of(stack[1]), .dims = handle_of(stack[2])};
    roll.input = hold(&roll, stack[0]);
    arguments_read(&roll);
    Value scale;
    stack[0] = scale_ask(&roll, &scale) ? per_tensor_roll(&roll, scale) : per_channel_roll(&roll);
    torch_delete_list(roll.shifts);
    torch_delete_list(roll.dims);
    for (size_t i = 0; i < roll.held_count; i++)
        aoti_torch_delete_tensor_object(roll.held[i]);
    aoti_torch_check(is_sound(&roll), __func__, __FILE__, __LINE__, roll.failure);
}

static bool kernel_register(const char *space)
{
    Library library;
    return !aoti_torch_library_init_impl(space, "QuantizedCPU", __FILE__, __LINE__, &library) &&
           !torch_library_impl(library, "roll", roll_kernel, SHIM_VERSION);
}

EXPORT bool qroll_register(const char *schema);

/* For as long as the process lives. */
bool qroll_register(const char *schema)
{
    Library library;
    return !aoti_torch_library_init_fragment("quantized", __FILE__, __LINE__, &library) &&
           !aoti_torch_library_def(library, schema) && kernel_register("quantized") &&
           kernel_register("aten");
}
