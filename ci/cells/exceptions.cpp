/* Linked into each cross-built extension, which has a C++ runtime of its own. torch's cannot catch
 * what that one throws, so no exception may leave the library: it is caught here, and torch is
 * asked to throw its own. The extension's calls of these functions of torch's are renamed to start
 * with `qpkg_`. */
#include <torch/csrc/stable/c/shim.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <utility>

namespace
{

using Kernel = void (*)(StableIValue *, uint64_t, uint64_t);

constexpr size_t most_kernels = 2048, message_size = 4096;

Kernel kernels[most_kernels];
std::atomic<size_t> kernel_count;

[[gnu::noinline]] bool kernel_try(Kernel kernel, StableIValue *stack, uint64_t inputs,
                                  uint64_t outputs, char *message)
{
    try {
        kernel(stack, inputs, outputs);
        return true;
    } catch (const std::exception &error) {
        std::snprintf(message, message_size, "%s", error.what());
    } catch (...) {
        std::snprintf(message, message_size, "the operator threw an unknown exception");
    }
    return false;
}

/* torch's exception passes through this frame, so it must have no handler and no destructor. */
[[gnu::noinline]] void kernel_run(Kernel kernel, StableIValue *stack, uint64_t inputs,
                                  uint64_t outputs)
{
    char message[message_size];
    if (!kernel_try(kernel, stack, inputs, outputs, message))
        aoti_torch_check(false, "operator", "extension", 0, message);
}

/* torch hands a kernel no context, so each needs a function of its own. */
template <size_t slot> void slot_run(StableIValue *stack, uint64_t inputs, uint64_t outputs)
{
    kernel_run(kernels[slot], stack, inputs, outputs);
}

template <size_t... slots>
constexpr std::array<Kernel, most_kernels> slots_make(std::index_sequence<slots...>)
{
    return {slot_run<slots>...};
}

Kernel guarded(Kernel kernel)
{
    static constexpr auto slots = slots_make(std::make_index_sequence<most_kernels>());
    size_t slot = kernel_count++;
    if (slot >= most_kernels)
        throw std::length_error("a cross-built extension may register at most 2048 kernels");
    kernels[slot] = kernel;
    return slots[slot];
}

} // namespace

extern "C" {

void qpkg_aoti_torch_check(bool condition, const char *, const char *, uint32_t,
                           const char *message)
{
    if (!condition)
        throw std::runtime_error(message);
}

AOTITorchError qpkg_aoti_torch_library_impl(TorchLibraryHandle library, const char *name,
                                            Kernel kernel)
{
    return aoti_torch_library_impl(library, name, guarded(kernel));
}

#if TORCH_TARGET_VERSION >= 0x020a000000000000

AOTITorchError qpkg_torch_library_impl(TorchLibraryHandle library, const char *name, Kernel kernel,
                                       uint64_t built)
{
    return torch_library_impl(library, name, guarded(kernel), built);
}

/* The first exception of any of torch's threads is thrown again in the caller's. */
AOTITorchError qpkg_torch_parallel_for(int64_t begin, int64_t end, int64_t grain, ParallelFunc body,
                                       void *context)
{
    struct Loop {
        ParallelFunc body;
        void *context;
        std::atomic<bool> has_failed;
        std::exception_ptr failure;
    } loop = {body, context, {false}, nullptr};
    auto part_run = [](int64_t from, int64_t to, void *state) {
        Loop *running = static_cast<Loop *>(state);
        try {
            running->body(from, to, running->context);
        } catch (...) {
            if (!running->has_failed.exchange(true))
                running->failure = std::current_exception();
        }
    };
    AOTITorchError outcome = torch_parallel_for(begin, end, grain, part_run, &loop);
    if (loop.failure)
        std::rethrow_exception(loop.failure);
    return outcome;
}

#endif
#if TORCH_TARGET_VERSION >= 0x0210000000000000

AOTITorchError qpkg_torch_library_impl_v2(TorchLibraryHandle library, const char *name,
                                          Kernel kernel, uint64_t built, uint64_t target)
{
    return torch_library_impl_v2(library, name, guarded(kernel), built, target);
}

#endif
}
