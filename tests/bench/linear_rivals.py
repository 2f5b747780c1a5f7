"""One linear layer in each library. Each holds enough copies that no cache keeps their weights."""

import copy

import torch

from tests.support.kernels import import_ours
from tests.support.rivals import import_rival

qkernels = import_ours("qkernels")
# At 4 bits and more for each of 4096 x 4096 weights, 16 copies take 150 MB and more.
COPIES, FLOAT32_COPIES = 16, 3
ACCURACY_LEVELS = {"float": 1, "int8": 4}


class Rival:
    """Takes its layers in turn. `weight` has the values that they stand for."""

    calls = 1  # of a layer, for each call of the rival

    def __init__(self, layers, weight, dtype=torch.float32):
        self.layers, self.weight, self.dtype, self.turn = layers, weight, dtype, 0

    def __call__(self, values):
        self.turn += 1
        return self.layers[self.turn % len(self.layers)](values)


def linear_of(weight):
    layer = torch.nn.Linear(*reversed(weight.shape), bias=False, device="meta")
    layer.weight = torch.nn.Parameter(weight.clone(), requires_grad=False)
    return layer


def ours(weight, format, activations="float"):
    layer = qkernels.nn.Linear.from_float(linear_of(weight), format, activations=activations)
    layers = [copy.deepcopy(layer) for _ in range(COPIES)]
    return Rival(layers, qkernels.quantize(weight, format))


def only_reading(weight):
    """As many bytes as int4 has, through torch's fastest reduction."""
    count = qkernels.encode(weight, "int4").nbytes // 4
    arrays = [torch.rand(count) for _ in range(COPIES)]
    return Rival([lambda _, array=array: array.sum() for array in arrays], None)


def torch_float32(weight):
    return Rival([linear_of(weight) for _ in range(FLOAT32_COPIES)], weight)


def torch_int4(weight, dtype):
    """torch has no public name for this kernel, which torchao calls."""
    packed = qkernels.encode(weight, "int4")
    codes = torch.stack([packed.codes & 15, packed.codes >> 4], -1).view(weight.shape).int()
    codes = torch.ops.aten._convert_weight_to_int4pack_for_cpu(codes, 1)
    scales = torch.stack([packed.scales.T, torch.zeros_like(packed.scales.T)], -1).to(dtype)

    def layer(codes, scales):
        return lambda values: torch.ops.aten._weight_int4pack_mm_for_cpu(values, codes, 32, scales)

    layers = [layer(codes.clone(), scales.contiguous().clone()) for _ in range(COPIES)]
    return Rival(layers, qkernels.decode(packed), dtype)


def bitsandbytes_nf4(weight, is_training):
    """Outside training, it has a kernel for bfloat16 where the processor has AVX-512 BF16."""
    bitsandbytes = import_rival("bitsandbytes")
    layer = bitsandbytes.nn.Linear4bit(
        *reversed(weight.shape), bias=False, compress_statistics=False, quant_type="nf4"
    )
    layer.load_state_dict({"weight": weight})
    layer = layer.to("cpu").train(is_training)
    layers = [copy.deepcopy(layer) for _ in range(COPIES)]
    return Rival(layers, qkernels.quantize(weight, "nf4"))


class Onnxruntime(Rival):
    """MatMulNBits. The copies are nodes of one graph, so that they share one pool of threads."""

    calls = COPIES

    def __init__(self, weight, activations, threads):
        packed = qkernels.encode(weight, "int4")
        super().__init__(None, qkernels.decode(packed))
        onnxruntime = import_rival("onnxruntime")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        model = self.model_of(packed, ACCURACY_LEVELS[activations])
        self.session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def __call__(self, values):
        return torch.from_numpy(self.session.run(None, {"x": values.numpy()})[0])

    @staticmethod
    def model_of(packed, accuracy_level):
        onnx = import_rival("onnx")
        helper, (rows, columns) = onnx.helper, packed.shape
        shape = {"N": rows, "K": columns, "bits": 4, "block_size": 32}
        arrays = {"codes": packed.codes.view(rows, -1, 16), "scales": packed.scales}
        nodes = [
            helper.make_node(
                "MatMulNBits",
                ["x", f"codes{i}", f"scales{i}"],
                [f"y{i}"],
                domain="com.microsoft",
                accuracy_level=accuracy_level,
                **shape,
            )
            for i in range(COPIES)
        ]
        # onnxruntime would keep equal weights only once.
        constants = [
            onnx.numpy_helper.from_array(array.roll(i, 0).numpy(), f"{name}{i}")
            for i in range(COPIES)
            for name, array in arrays.items()
        ]
        source, *results = (
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["rows", length])
            for name, length in [("x", columns), *((f"y{i}", rows) for i in range(COPIES))]
        )
        graph = helper.make_graph(nodes, "layers", [source], results, constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()
