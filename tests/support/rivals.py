"""The libraries and the language model that ci/dependencies/rivals installs."""

import importlib
import os
import sys

from tests.support.paths import CACHE

RIVALS = CACHE / "rivals"
MODEL_CACHE = CACHE / "model"
# Tests use what is cached. On some processors, importing bitsandbytes would fetch code as well.
HUB_VARIABLES = {"HF_HUB_CACHE": str(MODEL_CACHE), "HF_HUB_OFFLINE": "1"}


def import_rival(module):
    """Of a library that ci/dependencies/rivals names."""
    os.environ.update(HUB_VARIABLES)
    if str(RIVALS) not in sys.path:
        sys.path.append(str(RIVALS))
    return importlib.import_module(module)


def model_name():
    """SmolLM2-135M, or distilgpt2 where that was not to be had."""
    return (MODEL_CACHE / "name").read_text().strip()


def model_weights():
    """The path of its safetensors file."""
    return import_rival("huggingface_hub").hf_hub_download(model_name(), "model.safetensors")
