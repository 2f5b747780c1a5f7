"""What libraries do around `load`: ask for tools first, and call what lies below it."""

import pytest

from tests.loader.environments import BARE_CPP_EXTENSION, fingerprint_of, write_source

IMPORT = "import torch.utils.cpp_extension as jit"
ASK = f"{IMPORT}; print(jit.is_ninja_available())"


@pytest.fixture
def bare(venv):
    write_source(venv.folder / "torch/utils/cpp_extension.py", BARE_CPP_EXTENSION)
    venv.add_module("demo")
    found = fingerprint_of("load", sources=write_source(venv.work / "op.cpp", "int op;"))
    venv.add_lines(("jit", "op", found, "demo", "demo"))
    return venv


@pytest.fixture
def served(bare):
    bare.add_lines(("importer", "space.lib.build"))
    for package in ("space/lib", "space/other"):
        write_source(bare.work / package / "__init__.py", "")
    return bare


def run_as(venv, module, text):
    write_source(venv.work / f"{module.replace('.', '/')}.py", text)
    return venv.failure(f"import {module}")


@pytest.mark.parametrize(
    ("module", "answer"),
    [
        ("space.lib.build", "True"),
        ("space.lib.checks", "True"),
        ("space.other.build", "False"),
        ("unrelated", "False"),
        ("torch.inductor", "False"),
    ],
)
def test_only_the_library_that_is_served_is_told_of_ninja(served, module, answer):
    place = served.folder if module.startswith("torch") else served.work
    write_source(place / f"{module.replace('.', '/')}.py", f"{ASK}; name = 'op'")
    assert served.output(f"import {module}") == answer


def test_with_no_importers_a_script_that_names_the_extension_is(bare):
    assert run_as(bare, "script", f"{ASK}\ndef build(): jit.load('op', 'op.cpp')") == "True"
    assert run_as(bare, "script", f"{ASK}\ndef build(): jit.load('mine', 'op.cpp')") == "False"


def test_with_no_importers_any_module_of_the_pinned_library_is(bare):
    bare.add_distribution("lib", "1.0", {"lib/__init__.py": "", "lib/checks.py": ASK})
    assert bare.output("import lib.checks") == "False"
    bare.add_lines(("tie", "demo", "library", "lib==1.0"))
    assert bare.output("import lib.checks") == "True"
    assert run_as(bare, "unrelated", ASK) == "False"


def test_a_call_that_is_not_prebuilt_still_meets_torch_s_check(served):
    text = f"{IMPORT}; jit.verify_ninja_availability(); print('passed'); jit.load('new', 'op.cpp')"
    assert run_as(served, "space.lib.build", text) == "passed\nRuntimeError: Ninja is required"


def test_there_is_a_cuda_home_only_for_a_library_with_cuda_code_prebuilt(served):
    text = f"""
        {IMPORT}
        from torch.utils.cpp_extension import CUDA_HOME
        print(CUDA_HOME is None, vars(jit)["CUDA_HOME"])
    """
    assert run_as(served, "space.lib.build", text) == "True None"
    served.add_lines(("tie", "demo", "torch_cuda", "12"))
    assert run_as(served, "space.lib.build", text) == "False None"
    assert run_as(served, "unrelated", text) == "True None"
    setting = f"{IMPORT}; jit.CUDA_HOME = '/opt/cuda'; print(jit.CUDA_HOME)"
    assert run_as(served, "space.lib.build", setting) == "/opt/cuda"


def test_jit_compile_is_answered_and_forbidden_as_load_is(bare):
    call = f"{IMPORT}; print(jit._jit_compile('op', ['op.cpp'], {{}}, 'b', False, True).__name__)"
    assert bare.output(call.format("['-O3']"), QPKG_NO_JIT="1") == "demo"
    assert "QPKG_NO_JIT forbids" in bare.failure(call.format("['-DX']"), QPKG_NO_JIT="1")


def test_another_torch_s_signature_is_a_type_error_as_before(bare):
    call = f"{IMPORT}; jit._jit_compile('op', ['op.cpp'], None, None, 'b', False, True)"
    assert bare.failure(call, QPKG_NO_JIT="1").startswith("TypeError")


OBSERVE = f"""
    {IMPORT}
    from qpkg_loader import jit_calls
    def observe(function, arguments):
        print(function, jit_calls.caller(), jit.is_ninja_available())
        return arguments["name"] if arguments["name"] == "skipped" else None
    jit_calls.observers.append(observe)
"""


def test_an_observer_is_told_once_of_a_call_that_torch_builds(bare):
    program = f"""{OBSERVE}
    for _ in range(2):
        try:
            jit.load("new", ["op.cpp"])
        except RuntimeError as error:
            print(error)
    """
    assert bare.output(program).splitlines() == ["load __main__ True", "Ninja is required"] * 2


def test_an_observer_can_answer(bare):
    program = f"{OBSERVE}    print(jit._jit_compile('skipped', [], None, 'b', None, True))"
    assert bare.output(program, QPKG_NO_JIT="1") == "_jit_compile __main__ True\nskipped"


def test_threads_are_answered_while_their_library_is_being_imported(bare):
    text = f"""
        {IMPORT}
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(8) as pool:
            found = {{*pool.map(lambda _: jit.load("op", ["op.cpp"]).__name__, range(32))}}
        import op
        print(found, op.__name__)
    """
    assert run_as(bare, "threaded", text) == "{'demo'} demo"
