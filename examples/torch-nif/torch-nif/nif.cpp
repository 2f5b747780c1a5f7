#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <erl_nif.h>

static ERL_NIF_TERM sum_below(ErlNifEnv *env, int, const ERL_NIF_TERM arguments[])
{
    unsigned count;
    if (!enif_get_uint(env, arguments[0], &count))
        return enif_make_badarg(env);
    return enif_make_int64(env, at::arange(int64_t{count}).sum().item<int64_t>());
}

static ErlNifFunc functions[] = {{"sum_below", 1, sum_below, ERL_NIF_DIRTY_JOB_CPU_BOUND}};

ERL_NIF_INIT(Elixir.TorchNif, functions, nullptr, nullptr, nullptr, nullptr)
