"""The Python binding over the test driver: queues, errors and odd tensors."""

import contextlib
import importlib
import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
import torch

from tests.cuda.simulated_gpu import Simulation, open_driver
from tests.support.paths import CACHE, PROJECT, TOOLCHAINS

pytestmark = pytest.mark.torch
FRESH_GPUS = itertools.count(1)


@pytest.fixture(scope="module")
def plus(cuda_package):
    """torch takes the operators of only one build, so the CPU's must not have been imported."""
    assert "qkernels" not in sys.modules, "run tests/cuda apart from tests/kernels"
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(cuda_package / "python")
        yield importlib.import_module("qtorch_kernels.plus_cuda")


@pytest.fixture
def gpu(driver_path):
    """A GPU that the library has not seen yet."""
    simulation = Simulation(open_driver(driver_path), next(FRESH_GPUS))
    with simulation.start():
        yield simulation
    simulation.driver.test_driver_fail(None, 0)


def test_a_call_runs_on_the_tensors_device_and_the_current_stream(plus, gpu):
    streams = gpu.new_stream(), gpu.new_stream()
    for stream, calls in zip(streams, (1, 2)):
        with gpu.using(stream):
            for _ in range(calls):
                assert plus.float_quantize_nearest(torch.tensor([1.3]), 2, 4).tolist() == [1.25]
    assert [gpu.driver.test_stream_operations(stream) for stream in streams] == [1, 2]
    assert gpu.driver.test_gpu_modules(gpu.gpu) == 1
    assert gpu.driver.test_thread_gpu() == -1


def test_each_thread_has_its_own_current_stream(plus, gpu):
    def work(calls):
        with gpu.using(gpu.new_stream()) as stream:
            for _ in range(calls):
                plus.posit_tanh(torch.ones(3), 8, 0, 1.0)
        return gpu.driver.test_stream_operations(stream)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(1, 9))) == list(range(1, 9))


@pytest.mark.parametrize(
    ("function", "result", "words"),
    [
        (
            "cuModuleLoadData",
            209,
            r"no code for this GPU; run `qpkg upgrade`.*NO_BINARY_FOR_GPU 209",
        ),
        ("cuLaunchKernel", 700, r"CUDA_LAUNCH_BLOCKING=1.*\(CUDA_ERROR_ILLEGAL_ADDRESS 700\)"),
        ("cuInit", 3, r"forked.*`spawn`"),
        ("cuInit", 998, r"`qpkg doctor` \(CUDA error 998\)"),
    ],
)
def test_a_driver_error_says_what_to_do(plus, gpu, function, result, words):
    gpu.driver.test_driver_fail(function.encode(), result)
    with pytest.raises(RuntimeError, match=f"could not run on cuda:{gpu.gpu}: .*{words}"):
        plus.posit_tanh(torch.ones(3), 8, 0, 1.0)
    gpu.driver.test_driver_fail(None, 0)
    assert plus.posit_tanh(torch.ones(3), 8, 0, 1.0).tolist() == [0.75] * 3


def test_a_capture_before_any_call_asks_for_a_warm_up(plus, gpu):
    stream = gpu.new_stream()
    gpu.driver.test_stream_begin_capture(stream)
    with gpu.using(stream), pytest.raises(RuntimeError, match="once before capturing"):
        plus.posit_tanh(torch.ones(3), 8, 0, 1.0)


def shrunk():
    tensor = torch.ones(8)
    tensor.untyped_storage().resize_(8)
    return tensor


def on_another_gpu():
    tensor = torch.ones(2)
    tensor.other_gpu = 0
    return tensor


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda m, a: m.float_quantize_nearest(a.cpu(), 2, 4), RuntimeError, "a CUDA tensor"),
        (lambda m, a: m.float_quantize_nearest(a.double(), 2, 4), RuntimeError, "float32"),
        (lambda m, a: m.float_quantize_nearest(a.to_sparse(), 2, 4), RuntimeError, "dense"),
        (lambda m, a: m.float_quantize_nearest(shrunk(), 2, 4), RuntimeError, "no data"),
        (lambda m, a: m.float_quantize_nearest([1.0], 2, 4), TypeError, "a tensor"),
        (lambda m, a: m.float_quantize_nearest(a, 2**32 + 2, 4), TypeError, "32 bits"),
        (lambda m, a: m.float_quantize_nearest(a, 2, 32), ValueError, "exp must be 1 to 31"),
        (lambda m, a: m.fixed_point_quantize_nearest_mask(a, 0, 4, 0), ValueError, "at least 1"),
        (lambda m, a: m.block_quantize_nearest(a, 4, 1), IndexError, "out of range"),
        (lambda m, a: m.block_quantize_sim_nearest(a, 23), ValueError, "1 to 22"),
        (lambda m, a: m.posit_quantize_stochastic(a, 17, 1, 1), ValueError, "2 to 16"),
        (lambda m, a: m.configurable_table_quantize(a, [1.0], 1), TypeError, "a tensor"),
        (lambda m, a: m.configurable_table_quantize(a, on_another_gpu(), 1), RuntimeError, "table"),
        (
            lambda m, a: m.configurable_table_quantize_rounding_hint(a, a, a[:1], 1),
            ValueError,
            "as many rounding hints",
        ),
    ],
)
def test_bad_arguments_launch_nothing(plus, gpu, call, error, words):
    with gpu.using(gpu.new_stream()) as stream, pytest.raises(error, match=words):
        call(plus, torch.ones(4))
    assert gpu.driver.test_stream_operations(stream) == 0


def test_a_parameter_gives_a_plain_tensor_and_stays_as_it_was(plus, gpu):
    weights = torch.nn.Parameter(torch.full((3,), 1.375))
    result = plus.float_quantize_stochastic(weights, 2, 4)
    assert type(result) is torch.Tensor and not result.requires_grad and not result._is_view()
    assert set(result.tolist()) <= {1.25, 1.5} and weights.tolist() == [1.375] * 3


def run_with_package(package, program, python=sys.executable, **variables):
    variables = {**os.environ, "PYTHONPATH": f"{package}/python:{PROJECT}", **variables}
    return subprocess.check_output([python, "-B", "-c", program], env=variables, text=True)


@pytest.mark.parametrize(
    ("driver", "words"),
    [("broken", "could not be loaded; install"), ("empty", "older than"), ("stub", "`stubs`")],
)
def test_without_a_driver_the_cpu_kernels_still_run(cuda_package, tmp_path, driver, words):
    """The stub is NVIDIA's own, so it also shows that each symbol is one that a driver has."""
    library = tmp_path / "libcuda.so.1"
    if driver == "broken":
        library.write_text("no library")
    elif driver == "empty":
        subprocess.run(["gcc", "-shared", "-xc", os.devnull, "-o", library], check=True)
    else:
        library.symlink_to(next((TOOLCHAINS / "cuda12").rglob("stubs/libcuda.so")))
    program = """if True:
        import ctypes
        from qkernels.cuda_library import CudaError, check_status, qk
        values = (ctypes.c_float * 1)(1.3)
        assert qk.qk_float_nearest(values, values, 1, 4, 2, 1, None) == 0 and values[0] == 1.25
        assert "libcuda" not in open("/proc/self/maps").read()
        try:
            check_status(qk.qk_cuda_posit(values, values, 1, 8, 1, 1, 0, None), 0)
        except CudaError as error:
            print(error)
    """
    assert words in run_with_package(cuda_package, program, LD_LIBRARY_PATH=tmp_path)


def test_every_function_of_a_cpu_only_build_names_the_cuda_one(cpu_package):
    program = """if True:
        from qtorch_kernels import plus_cuda, qtorch02_cuda, qtorch03_cuda
        for module in (qtorch02_cuda, qtorch03_cuda, plus_cuda):
            for name in module.__all__:
                try:
                    getattr(module, name)(None, 8)
                except RuntimeError as error:
                    print(error)
    """
    said = run_with_package(cpu_package, program)
    assert said.count("`qpkg install qtorch-kernels --backend cuda`") == 10 + 10 + 19


def test_the_oldest_torch_works_too(cuda_package, driver_path):
    program = f"""if True:
        import torch
        from tests.cuda.simulated_gpu import Simulation, open_driver
        from qtorch_kernels import plus_cuda
        with Simulation(open_driver({str(driver_path)!r})).start():
            a = torch.tensor([[1.25, 0.5], [-1.5, 0.75]])
            print(torch.equal(plus_cuda.block_quantize_stochastic(a, 8, 1), a))
            print(plus_cuda.new_format_quantize(a, 1).tolist())
    """
    python = CACHE / "envs/torch2.1/bin/python"
    assert run_with_package(cuda_package, program, python) == "True\n[[1.0, 0.5], [-1.0, 0.5]]\n"


def test_qkernels_takes_the_tensors_device_and_stream_and_one_launch_a_pass(plus, gpu):
    qkernels = importlib.import_module("qkernels")
    a = torch.linspace(-3, 3, 128).view(2, 64).bfloat16()
    # NVFP4 also clears its scratch, and finds the tensor's maximum.
    for format, operations in [("mxfp4", 1), ("nf4", 1), ("nvfp4", 3)]:
        with gpu.using(gpu.new_stream()) as stream:
            rounded = qkernels.quantize(a, format)
        assert gpu.driver.test_stream_operations(stream) == operations
        assert rounded.tolist() == qkernels.quantize(a.float().numpy(), format).tolist()


def test_qkernels_on_the_oldest_torch_and_in_a_cpu_only_build(
    cuda_package, cpu_package, driver_path
):
    program = f"""if True:
        import qkernels, torch
        from tests.cuda.simulated_gpu import Simulation, open_driver
        with Simulation(open_driver({str(driver_path)!r})).start():
            try:
                packed = qkernels.encode(torch.tensor([6, 2.4, -0.4]).half(), "mxfp4")
                print(qkernels.decode(packed).tolist())
            except RuntimeError as error:
                print(error)
    """
    python = CACHE / "envs/torch2.1/bin/python"
    assert run_with_package(cuda_package, program, python) == "[6.0, 2.0, -0.5]\n"
    assert "`qpkg install qkernels --backend cuda`" in run_with_package(
        cpu_package, program, python
    )


@pytest.fixture
def qkernels(plus):
    return importlib.import_module("qkernels")


@contextlib.contextmanager
def with_two_devices(driver_path):
    """Also gives the GPU's tensors a `device` of their own, which `to` follows."""
    host, other, to = torch.device("cpu"), torch.device("cpu", 0), torch.Tensor.to

    def move(tensor, *arguments, **options):
        if "device" not in options:
            return to(tensor, *arguments, **options)
        return tensor.cpu() if options["device"] == host else tensor.cuda()

    device = property(lambda tensor: other if tensor.is_cuda else host)
    gpu = Simulation(open_driver(driver_path), next(FRESH_GPUS))
    with gpu.start(), mock.patch.multiple(torch.Tensor, device=device, to=move):
        yield gpu


@pytest.mark.parametrize(("group_size", "activations"), [(32, "float"), (40, "int8"), (64, "int8")])
def test_a_layer_goes_to_the_gpu_and_back(qkernels, driver_path, group_size, activations):
    format = qkernels.Grouped(4, group_size, zero_point=True)
    layer = qkernels.nn.Linear(100, 24, bias=False, format=format, activations=activations)
    a, prepared = torch.randn(3, 100), layer.prepared
    expected = layer(a)
    with with_two_devices(driver_path) as gpu:
        prepared.is_on_host = True
        assert list(dict(layer.cuda().named_buffers())) == ["codes", "scales", "zero_points"]
        with gpu.using(gpu.new_stream()) as stream:
            result = layer(a)
        assert gpu.driver.test_stream_operations(stream) == 1 + (activations == "int8")
        assert list(dict(layer.cpu().named_buffers())) == ["prepared"]
    torch.testing.assert_close(result, expected)
    assert torch.equal(layer.prepared, prepared) and torch.equal(layer(a), expected)


def test_prepared_weights_that_reach_a_gpu_unasked_are_still_right(qkernels, driver_path):
    """As when a library moves a model's buffers one by one."""
    layer = qkernels.nn.Linear(100, 24, format="nf4")
    a = torch.randn(3, 100, requires_grad=True)
    expected = layer(a), torch.autograd.grad(layer(a).sum(), a)
    with with_two_devices(driver_path) as gpu, gpu.using(gpu.new_stream()) as stream:
        assert layer.prepared.is_cuda
        found = layer(a), torch.autograd.grad(layer(a).sum(), a)
    assert gpu.driver.test_stream_operations(stream) == 3
    torch.testing.assert_close(found, expected)
