"""Formats and Packed in checkpoints and in safetensors files."""

import io
import pickle
import sys

import pytest
import torch

from tests.support.kernels import import_ours, run_python
from tests.support.rivals import import_rival

qkernels = import_ours("qkernels")
encode, decode, Packed = qkernels.encode, qkernels.decode, qkernels.Packed

VALUES = torch.randn(3, 70, generator=torch.Generator().manual_seed(1))
WITH_CODES = [qkernels.FP8_E4M3, qkernels.NVFP4, qkernels.NF4, qkernels.MX(4, axis=0)]
WITH_CODES += [qkernels.Grouped(3, "tensor", zero_point=True)]
PLAIN = [qkernels.Fixed(8, 3), qkernels.Block(4), qkernels.Posit(8), qkernels.Table([1])]
# [FP8_E4M3, Table([0.5])], as qpkg 0.1 pickled it.
OLD_PICKLE = (
    b"\x80\x02](cqkernels.formats\nFloat\n)\x81}(X\r\x00\x00\x00exponent_bitsK\x04"
    b"X\r\x00\x00\x00mantissa_bitsK\x03X\x08\x00\x00\x00specialsX\x03\x00\x00\x00nan"
    b"X\x08\x00\x00\x00saturate\x89ubcqkernels.formats\nTable\n)\x81}"
    b"X\n\x00\x00\x00magnitudesG?\xe0\x00\x00\x00\x00\x00\x00\x85sbe."
)
# Asking whether torch is there must not use up the hook. `guard` is half loaded when torch is.
IMPORTS = [
    "import torch, qkernels",
    "import qkernels, importlib.util as u; u.find_spec('torch'); import qkernels.guard, torch",
]


@pytest.mark.slow
@pytest.mark.parametrize("imports", IMPORTS)
def test_a_checkpoint_loads_with_weights_only_after_an_import(imports, tmp_path):
    packed = [encode(VALUES, format) for format in WITH_CODES]
    checkpoint = [*WITH_CODES, *PLAIN], packed, [decode(one) for one in packed]
    torch.save(checkpoint, tmp_path / "checkpoint.pt")
    script = (
        f"import sys; {imports}\n"
        "assert type(torch.__loader__).__name__ == 'SourceFileLoader'\n"
        "assert torch.ops.qkernels.decode and 'torch._dynamo' not in sys.modules\n"
        "formats, packed, values = torch.load(sys.argv[1], weights_only=True)\n"
        "assert all(map(torch.equal, map(qkernels.decode, packed), values))\n"
        "print(formats)"
    )
    printed = run_python(sys.executable, "-c", script, tmp_path / "checkpoint.pt")
    assert printed == f"{checkpoint[0]}\n"


@pytest.mark.parametrize("rows", [0, 3])
def test_a_packed_of_numpy_arrays_loads_with_weights_only(rows):
    packed, file = encode(VALUES[:rows].numpy(), "nvfp4"), io.BytesIO()
    torch.save(packed, file)
    loaded = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    assert type(loaded.codes) is type(packed.codes) and loaded.codes.flags.writeable
    assert loaded.shape == packed.shape and (decode(loaded) == decode(packed)).all()


def test_a_missing_torch_is_reported_as_usual():
    script = "import qkernels\ntry: import torch\nexcept ModuleNotFoundError as error: print(error)"
    assert run_python(sys.executable, "-S", "-c", script) == "No module named 'torch'\n"


def test_what_an_earlier_release_pickled_loads():
    formats = pickle.loads(OLD_PICKLE)
    assert formats == [qkernels.FP8_E4M3, qkernels.Table([0.5])]
    assert [qkernels.quantize(torch.tensor(1.3), one).item() for one in formats] == [1.25, 0.5]


@pytest.mark.parametrize(
    ("make", "field", "value", "words"),
    [
        (lambda: qkernels.Float(4, 3), "exponent_bits", 99, "2 to 8"),
        (lambda: qkernels.MX(8), "block_size", 0, "block_size must"),
        (lambda: encode(VALUES, "nf4"), "shape", (300, 70), "codes must have the shape"),
    ],
)
def test_what_is_loaded_is_checked(make, field, value, words):
    damaged, file = make(), io.BytesIO()
    object.__setattr__(damaged, field, value)
    torch.save(damaged, file)
    with pytest.raises(ValueError, match=words):
        torch.load(io.BytesIO(file.getvalue()), weights_only=True)


@pytest.mark.parametrize("framework", ["torch", "numpy"])
def test_one_safetensors_file_holds_many(framework, tmp_path):
    safetensors, path = import_rival(f"safetensors.{framework}"), tmp_path / "model.safetensors"
    values = VALUES if framework == "torch" else VALUES.numpy()
    packed = {f"{index}.": encode(values, format) for index, format in enumerate(WITH_CODES)}
    packed[""] = encode(values[:0], "mxfp4")
    tensors, metadata = {}, {}
    for prefix, one in packed.items():
        tensors.update(one.tensors(prefix))
        metadata.update(one.metadata(prefix))
    safetensors.save_file(tensors, path, metadata)
    with import_rival("safetensors").safe_open(path, framework) as file:
        tensors, metadata = safetensors.load_file(path), file.metadata()
    for prefix, one in packed.items():
        loaded = Packed.from_tensors(tensors, metadata, prefix)
        assert (loaded.format, loaded.shape) == (one.format, one.shape)
        assert decode(loaded).tolist() == decode(one).tolist()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda _: None, "the metadata lacks 'qkernels.format'"),
        (lambda given: {**given, "qkernels.shape": "{"}, "no list of lengths"),
        (lambda given: {**given, "qkernels.shape": "[1.5]"}, "no list of lengths"),
        (lambda given: {**given, "qkernels.shape": "[3, 700]"}, "codes must have the shape"),
        (lambda given: {**given, "qkernels.format": "open('x')"}, "describes no format"),
        (lambda given: {**given, "qkernels.format": "nvfp4"}, "needs tensor_scale"),
    ],
)
def test_wrong_metadata_is_named(change, words):
    packed = encode(VALUES, qkernels.MX("fp4", block_size=16))
    with pytest.raises(ValueError, match=words):
        Packed.from_tensors(packed.tensors(), change(packed.metadata()))
