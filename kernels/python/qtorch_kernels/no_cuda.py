"""What the functions of `quant_cuda` are beside a CPU-only build of qkernels.

qtorch loads them wherever a GPU is present, even for work on the CPU, so only using one may fail.
"""

from typing import NoReturn


def _refuse(*arguments: object) -> NoReturn:
    raise RuntimeError(
        "the installed build of qkernels is CPU-only, and cannot quantize a CUDA tensor; "
        "run `qpkg install qtorch-kernels --backend cuda`"
    )


act_format_quantize = _refuse
block_quantize_nearest = _refuse
block_quantize_sim_nearest = _refuse
block_quantize_sim_stochastic = _refuse
block_quantize_stochastic = _refuse
configurable_table_quantize = _refuse
configurable_table_quantize_rounding_hint = _refuse
fixed_point_quantize_nearest = _refuse
fixed_point_quantize_nearest_mask = _refuse
fixed_point_quantize_stochastic = _refuse
fixed_point_quantize_stochastic_mask = _refuse
float_quantize_nearest = _refuse
float_quantize_stochastic = _refuse
new_format_quantize = _refuse
posit_quantize_nearest = _refuse
posit_quantize_stochastic = _refuse
posit_sigmoid = _refuse
posit_tanh = _refuse
posit_tanh_enhanced = _refuse
