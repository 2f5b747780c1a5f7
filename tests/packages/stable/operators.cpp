#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>
#include <torch/csrc/stable/tensor.h>

#ifdef NDEBUG
#error "torch's own build keeps assertions"
#endif

using torch::stable::Tensor;

/* The first of the values says how it fails. */
static Tensor twice(const Tensor &values)
{
    Tensor result = torch::stable::empty_like(values);
    const float *from = values.const_data_ptr<float>();
    float *to = result.mutable_data_ptr<float>();
    STD_TORCH_CHECK(from[0] != -1, "the operator's check, of ", values.numel(), " values");
    AOTI_TORCH_CHECK(from[0] != -2, "the shim's check");
    if (from[0] == -3)
        throw 3;
    if (from[0] == -4)
        torch::stable::transpose(values, 0, 7);
    torch::stable::parallel_for(0, values.numel(), 1, [&](int64_t begin, int64_t end) {
        STD_TORCH_CHECK(from[0] != -5 || end < values.numel(), "the last thread's check");
        for (int64_t i = begin; i < end; i++)
            to[i] = 2 * from[i];
    });
    return result;
}

static Tensor ones(const Tensor &values)
{
    return torch::stable::fill_(torch::stable::empty_like(values), 1);
}

STABLE_TORCH_LIBRARY(stable, library)
{
    library.def("twice(Tensor values) -> Tensor");
    library.def("ones(Tensor values) -> Tensor");
}

STABLE_TORCH_LIBRARY_IMPL(stable, CPU, library)
{
    library.impl("twice", TORCH_BOX(&twice));
    library.impl("ones", TORCH_BOX(&ones));
}
