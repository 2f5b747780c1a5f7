"""benchmark_scaled.py ELEMENTS: qkernels' formats beside a device-to-device copy and torchao.

`bandwidth` is the bytes that a call has to move in a second, as a share of the copy's. A first
pass for the tensor's maximum counts. qkernels' calls are replayed as CUDA graphs, so that only the
GPU's time shows. torchao's are as a user makes them, without torch.compile.

After they are timed, the results are held against the CPU's, at the tensor's last rows.
"""

import functools
import os
import sys

import qkernels
import scaled_cases
import torch
from qkernels import Grouped
from timing import microseconds

AIM = 0.8
ROW = 4096
# The format, and the times that it reads its input.
FORMATS = {
    "mxfp4": (qkernels.MXFP4, 1),
    "nvfp4": (qkernels.NVFP4, 2),
    "mxfp8_e4m3": (qkernels.MXFP8_E4M3, 1),
    "nf4": (qkernels.NF4, 1),
    "int4": (qkernels.INT4, 1),
    "int4 by 128, zero points": (Grouped(4, 128, zero_point=True), 1),
    "fp8 by row": (Grouped("fp8_e4m3", "row"), 1),
    "fp8 by tensor": (Grouped("fp8_e4m3", "tensor"), 2),
    "fp8_e4m3": (qkernels.FP8_E4M3, 1),
}


def torchao_encoders():
    """By format. The machine's own torchao comes before the kit's."""
    sys.path.append(os.path.join(os.environ["QPKG_GPU_KIT"], "rivals"))
    try:
        import torchao
        from torchao.prototype.mx_formats.mx_tensor import MXTensor
        from torchao.prototype.mx_formats.nvfp4_tensor import NVFP4Tensor, per_tensor_amax_to_scale

        fp4 = torch.float4_e2m1fn_x2
    # Under a torch that it was not made for, importing it can raise anything.
    except Exception as error:
        print(f"torchao is absent: {error!r}")
        return {}
    print(f"torchao {torchao.__version__}")
    return {
        "mxfp4": lambda a: MXTensor.to_mx(a, fp4, 32),
        "mxfp8_e4m3": lambda a: MXTensor.to_mx(a, torch.float8_e4m3fn, 32),
        "nvfp4": lambda a: NVFP4Tensor.to_nvfp4(
            a, per_tensor_scale=per_tensor_amax_to_scale(a.abs().max())
        ),
    }


def time_torchao(encode, a):
    """To quantize, to encode and to decode."""
    if encode is None or a.dtype == torch.float16:
        return "-", "-", "-"
    try:
        packed = encode(a)
        calls = (
            lambda: encode(a).dequantize(a.dtype),
            lambda: encode(a),
            lambda: packed.dequantize(a.dtype),
        )
        return [f"{microseconds(call, 1):.0f}" for call in calls]
    except Exception as error:
        print(f"torchao failed: {error!r:.200}")
        return "-", "-", "-"


def time_as_graph(call, repeats):
    """The microseconds, and the result."""
    call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = call()
    return microseconds(graph.replay, repeats), result


def report(title, taken, traffic, copy_speed, rival="-"):
    share = traffic / taken / copy_speed
    remark = "" if share >= AIM else f"  below {AIM:.0%}"
    print(f"{title:50}{taken:8.0f}{share:10.0%}{rival:>12}{remark}")


def measure(name, a, repeats, copy_speed, rivals):
    format, passes = FORMATS[name]
    title = f"{name}, {str(a.dtype).removeprefix('torch.')}"
    quantize = functools.partial(qkernels.quantize, a, format, dtype=a.dtype)
    quantizing, rounded = time_as_graph(quantize, repeats)
    encoding, packed = time_as_graph(lambda: qkernels.encode(a, format), repeats)
    decoding, decoded = time_as_graph(lambda: qkernels.decode(packed, dtype=a.dtype), repeats)
    theirs = time_torchao(rivals.get(name), a)
    report(f"{title}, quantize", quantizing, (passes + 1) * a.nbytes, copy_speed, theirs[0])
    report(f"{title}, encode", encoding, passes * a.nbytes + packed.nbytes, copy_speed, theirs[1])
    report(f"{title}, decode", decoding, packed.nbytes + a.nbytes, copy_speed, theirs[2])
    if name == "mxfp4":
        taken, _ = time_as_graph(functools.partial(quantize, rounding="stochastic"), repeats)
        report(f"{title}, quantize, stochastic", taken, 2 * a.nbytes, copy_speed)
    expected = scaled_cases.on_cpu(a[-4:], format, dtype=a.dtype)[0]
    scaled_cases.assert_same([rounded[-4:], decoded[-4:]], [expected, expected])


def main(elements):
    values = torch.randn(max(4, elements // ROW), ROW).cuda()
    # The last rows then have the whole tensor's scale.
    values[-1, -1] = 8
    repeats = min(50, max(1, values.numel() >> 18))
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {values.numel()} elements")
    rivals = torchao_encoders()
    copied = torch.empty_like(values)
    copy = microseconds(functools.partial(copied.copy_, values), repeats)
    copy_speed = 2 * values.nbytes / copy
    print(f"copy of float32: {copy:.0f} us, {copy_speed / 1e3:.0f} GB/s")
    small = functools.partial(qkernels.quantize, values[0, :32], "mxfp4")
    print(f"a call on 32 elements, not in a graph: {microseconds(small, repeats):.1f} us")
    print(f"{'':50}{'us':>8}{'bandwidth':>10}{'torchao, us':>12}")
    for dtype in (torch.bfloat16, torch.float32, torch.float16):
        a = values.to(dtype)
        for name in FORMATS:
            measure(name, a, repeats, copy_speed, rivals)


if __name__ == "__main__":
    main(int(sys.argv[1]))
