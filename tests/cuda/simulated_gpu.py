"""Makes torch's CPU tensors pass for CUDA tensors of the test driver, whose memory is the host's.

Only torch is patched; the binding and the library are the ones that users get. Every tensor is on
GPU `Simulation.gpu`, but for the very object that `.cpu()` returned.
"""

import contextlib
import ctypes
import functools
import inspect
import threading
import types
from unittest import mock

import torch
from torch import Tensor


def open_driver(path):
    """Once it is loaded, dlopen finds it by NVIDIA's name."""
    driver = ctypes.CDLL(str(path))
    driver.test_stream_create.restype = ctypes.c_void_p
    driver.test_kernel_parameter_size.restype = ctypes.c_size_t
    return driver


def is_available():
    """torch's compiler and torchao would go on to ask the driver what it cannot answer."""
    caller = inspect.currentframe().f_back.f_globals["__name__"]
    return caller.partition(".")[0] not in ("torch", "torchao")


class Graph:
    """The driver records the kernels. torch's random draws and allocations are kept here."""

    def __init__(self):
        self.draws, self.scratch, self.run_kernels = [], [], None

    def replay(self):
        for draw in self.draws:
            draw()
        self.run_kernels()


class Simulation:
    def __init__(self, driver, gpu=0):
        self.driver, self.gpu, self.thread = driver, gpu, threading.local()

    def new_stream(self):
        return ctypes.c_void_p(self.driver.test_stream_create(self.gpu))

    def current_stream(self, gpu):
        assert gpu == self.gpu
        stream = getattr(self.thread, "stream", ctypes.c_void_p())
        return types.SimpleNamespace(cuda_stream=stream.value or 0)

    @contextlib.contextmanager
    def using(self, stream):
        with mock.patch.object(self.thread, "stream", stream, create=True):
            yield stream

    @contextlib.contextmanager
    def capturing(self, graph):
        random, allocate, stream = Tensor.random_, Tensor.new_empty, self.new_stream()

        def random_(tensor, *bounds):
            graph.draws.append(lambda: random(tensor, *bounds))

        def rand_like(model):
            result = torch.empty_like(model)
            graph.draws.append(result.uniform_)
            return result

        def new_empty(tensor, size, **options):
            graph.scratch.append(allocate(tensor, size, **options))
            return graph.scratch[-1]

        def recorded(function):
            def call(*arguments, **options):
                result = function(*arguments, **options)
                graph.draws.append(lambda: result.copy_(function(*arguments, **options)))
                return result

            return call

        graph.run_kernels = lambda: self.driver.test_stream_replay(stream)
        self.driver.test_stream_begin_capture(stream)
        methods = mock.patch.multiple(
            Tensor, random_=random_, new_empty=new_empty, __add__=recorded(Tensor.__add__)
        )
        functions = mock.patch.multiple(torch, rand_like=rand_like, randint=recorded(torch.randint))
        with self.using(stream), methods, functions:
            yield
        self.driver.test_stream_end_capture(stream)

    def tensor_members(self):
        def cpu(tensor):
            copy = tensor.clone()
            copy.is_on_host = True
            return copy

        return {
            "cpu": cpu,
            "cuda": lambda tensor, gpu=None: tensor.clone(),
            "is_cuda": property(lambda tensor: not hasattr(tensor, "is_on_host")),
            "get_device": lambda tensor: getattr(tensor, "other_gpu", self.gpu),
        }

    def cuda_members(self):
        return {
            "is_available": is_available,
            "device_count": lambda: 1,
            "get_device_name": lambda: "the test driver",
            "get_device_properties": lambda gpu: types.SimpleNamespace(multi_processor_count=1),
            "mem_get_info": lambda: (2**30, 2**30),
            "synchronize": lambda: None,
            "_sleep": lambda cycles: None,
            "Stream": self.new_stream,
            "stream": self.using,
            "current_stream": self.current_stream,
            "CUDAGraph": Graph,
            "graph": self.capturing,
        }

    def start(self):
        """Returns what ends it."""
        stack = contextlib.ExitStack()
        stack.enter_context(mock.patch.multiple(Tensor, **self.tensor_members()))
        stack.enter_context(mock.patch.multiple(torch.cuda, **self.cuda_members()))
        # Inductor would compile for the CPU, which says nothing about a GPU.
        without_inductor = functools.partial(torch.compile, backend="aot_eager")
        stack.enter_context(mock.patch.object(torch, "compile", without_inductor))
        return stack
