"""qkernels.nn.convert, on torch's modules, on transformers' and under peft."""

import copy

import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations, prune

from tests.kernels.layers import Linear, assert_same_state, convert, qkernels, values
from tests.support.rivals import import_rival, model_name

X = values(2, 5, 32)
TOKENS = torch.arange(14).view(2, 7) * 5


def packed_names(model):
    return [name for name, module in model.named_modules() if isinstance(module, Linear)]


def blocks():
    def block():
        return nn.ModuleDict({"up": nn.Linear(32, 40), "down": nn.Linear(40, 32)})

    return nn.ModuleDict({"a": block(), "b": block(), "head": nn.Linear(32, 3)})


def converted_and_decoded(model):
    """The second has float layers, with weights that were rounded apart from `convert`."""
    decoded = copy.deepcopy(model.eval())
    for layer in decoded.modules():
        if isinstance(layer, nn.Linear) or type(layer).__name__ == "Conv1D":
            format = qkernels.Grouped(4, axis=int(isinstance(layer, nn.Linear)))
            layer.weight = nn.Parameter(qkernels.quantize(layer.weight, format))
    return convert(model, "int4"), decoded


def test_a_layer_stays_the_same_object_with_its_bias_and_hooks():
    layer = nn.Linear(32, 32)
    expected, bias = Linear.from_float(layer, "int8", "int8"), layer.bias
    layer.register_forward_hook(lambda module, inputs, output: -output)
    model = nn.Sequential(layer, nn.Sequential(layer))
    assert convert(model, "int8", activations="int8") is model
    assert model[0] is model[1][0] is layer and type(layer) is Linear and layer.bias is bias
    assert list(model.parameters()) == [bias]
    assert torch.equal(model(X), -expected(-expected(X)))


def test_the_root_may_be_a_layer():
    layer = nn.Linear(32, 3, dtype=torch.bfloat16)
    assert convert(layer, "nf4") is layer and type(layer) is Linear
    assert layer.weight.dtype == torch.bfloat16


def test_a_tied_embedding_keeps_its_float_values():
    model = nn.Sequential(nn.Embedding(70, 32), nn.Linear(32, 70, bias=False))
    model[1].weight = model[0].weight
    weight = model[0].weight.detach().clone()
    convert(model, "int4")
    assert torch.equal(model[0].weight, weight)
    assert torch.equal(qkernels.decode(model[1].packed), qkernels.quantize(weight, "int4"))


@pytest.mark.parametrize(
    ("skip", "names"),
    [
        ((), "a.up a.down b.up b.down head"),
        ("head", "a.up a.down b.up b.down"),
        (["*.down", "head"], "a.up b.up"),
        ({"a"}, "b.up b.down head"),
    ],
)
def test_skip(skip, names):
    assert packed_names(convert(blocks(), "int4", skip=skip)) == names.split()


def test_a_shared_layer_is_skipped_by_any_of_its_names():
    model = blocks()
    model.b.up = model.a.up
    assert packed_names(convert(model, "int4", skip="b")) == ["a.down", "head"]


def test_converting_again_changes_only_the_activations():
    model = convert(blocks(), "int4")
    before = copy.deepcopy(model)
    assert_same_state(convert(model, "int4", "int8"), before)
    assert model.head.activations == "int8" and not torch.equal(model.head(X), before.head(X))


class Doubling(nn.Linear):
    def forward(self, x):
        return 2 * super().forward(x)


class Zeroed(nn.Linear):
    def reset_parameters(self):
        nn.init.zeros_(self.weight)


def patched(name):
    layer = nn.Linear(32, 3)
    setattr(layer, name, torch.neg)
    return layer


@pytest.mark.parametrize(
    ("words", "make"),
    [
        ("Doubling has its own forward", lambda: Doubling(32, 3)),
        ("Linear has its own forward", lambda: patched("forward")),
        ("has its own 'scales'", lambda: patched("scales")),
        ("LazyLinear has its own", lambda: nn.LazyLinear(3)),
        ("parametrized", lambda: parametrizations.weight_norm(nn.Linear(32, 3))),
        ("remove its pruning", lambda: prune.identity(nn.Linear(32, 3), "weight")),
        ("not torch.float64", lambda: nn.Linear(32, 3).double()),
        ("packed already, as nf4", lambda: Linear(32, 3, format="nf4")),
    ],
)
def test_a_layer_that_cannot_be_packed_is_named_and_nothing_changes(words, make):
    model = blocks()
    model["head"] = make()
    with pytest.raises((TypeError, ValueError), match=rf"'head': .*{words}.*skip=\['head'\]"):
        convert(model, "int4")
    assert packed_names(model.a) == packed_names(model.b) == []
    assert packed_names(convert(model, "int4", skip="head").b) == ["up", "down"]


def test_a_subclass_that_only_initializes_is_packed():
    assert type(convert(Zeroed(32, 3), "int4")) is Linear


@pytest.mark.parametrize(
    ("error", "words", "mistake"),
    [
        (ValueError, "no module is named 'down'", lambda m: convert(m, "int4", skip="down")),
        (ValueError, "^a layer cannot multiply", lambda m: convert(m, "int3")),
        (ValueError, "^activations='int8' needs", lambda m: convert(m, "nf4", "int8")),
        (TypeError, "not OrderedDict", lambda m: convert(m.state_dict(), "int4")),
    ],
)
def test_a_mistake_is_named(error, words, mistake):
    model = blocks()
    with pytest.raises(error, match=words):
        mistake(model)
    assert packed_names(model) == []


@pytest.mark.parametrize("gradients", [False, True])
def test_torchs_transformer_which_reads_the_weights_of_its_layers(gradients):
    layer = nn.TransformerEncoderLayer(32, 2, 40, batch_first=True)
    model, decoded = converted_and_decoded(nn.TransformerEncoder(layer, 2))
    assert len(packed_names(model)) == 6
    expected = decoded(X)
    with torch.set_grad_enabled(gradients):
        for mask in (None, torch.zeros(2, 5, dtype=torch.bool)):
            torch.testing.assert_close(model(X, src_key_padding_mask=mask), expected)


SMALL = {"vocab_size": 100, "hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
# T5 reads a weight's type, Mamba multiplies by a weight, and GPT-2 has Conv1D layers.
MODELS = {
    "llama": ("AutoModelForCausalLM", {"intermediate_size": 40, "tie_word_embeddings": True}, 8),
    "t5": ("AutoModelForSeq2SeqLM", {"d_ff": 40, "d_kv": 16, "num_decoder_layers": 1}, 17),
    "mamba": ("AutoModelForCausalLM", {}, 5),
    "gpt2": ("AutoModelForCausalLM", {}, 5),
}


def language_model(kind="llama"):
    transformers, (loader, options, _) = import_rival("transformers"), MODELS[kind]
    config = transformers.AutoConfig.for_model(kind, **SMALL, **options)
    return getattr(transformers, loader).from_config(config).eval()


@pytest.mark.slow
@pytest.mark.parametrize("kind", MODELS)
def test_a_language_model_gives_the_logits_of_its_decoded_weights(kind):
    model, decoded = converted_and_decoded(language_model(kind))
    assert len(packed_names(model)) == MODELS[kind][2]
    inputs = {"input_ids": TOKENS, **({"decoder_input_ids": TOKENS} if kind == "t5" else {})}
    torch.testing.assert_close(model(**inputs).logits, decoded(**inputs).logits)
    assert model.bfloat16()(**inputs).logits.dtype == decoded.bfloat16()(**inputs).logits.dtype


TEXT = (
    "The baker opened her shop before sunrise, as she had done every day for twenty years. She lit "
    "the oven, weighed the flour, and waited for the first customers to come in from the cold."
)


@pytest.mark.slow
def test_a_trained_model_has_the_perplexity_of_its_decoded_weights():
    transformers = import_rival("transformers")
    model = transformers.AutoModelForCausalLM.from_pretrained(model_name(), dtype=torch.float32)
    tokens = torch.tensor([transformers.AutoTokenizer.from_pretrained(model_name()).encode(TEXT)])

    @torch.no_grad()
    def perplexity(model):
        return model(tokens, labels=tokens).loss.exp().item()

    original = perplexity(model)
    model, decoded = converted_and_decoded(model)
    assert len(packed_names(model)) == (25 if "gpt2" in model_name() else 211)
    expected = perplexity(decoded)
    assert perplexity(model) == pytest.approx(expected, 1e-4) != original
    assert perplexity(convert(model, "int4", "int8")) == pytest.approx(expected, 0.03)


@pytest.mark.slow
def test_a_model_with_no_weights_loads_a_saved_state():
    model = convert(language_model(), "int4")
    with import_rival("accelerate").init_empty_weights():
        loaded = language_model()
    convert(loaded, "int4").load_state_dict(model.state_dict(), assign=True)
    assert torch.equal(loaded(TOKENS).logits, model(TOKENS).logits)


@pytest.mark.slow
def test_tying_again_is_harmless_until_the_embedding_changes():
    model = convert(language_model(), "int4")
    model.tie_weights()
    assert type(model.lm_head) is Linear and not list(model.lm_head.parameters())
    nn.init.normal_(model.get_input_embeddings().weight)
    with pytest.raises(RuntimeError, match="is packed"):
        model.tie_weights()


@pytest.mark.slow
def test_save_pretrained_writes_a_state_that_from_pretrained_refuses(tmp_path):
    model, loaded = (convert(language_model(), "int4") for _ in range(2))
    model.save_pretrained(tmp_path)
    import_rival("safetensors.torch").load_model(loaded, tmp_path / "model.safetensors")
    assert_same_state(loaded, model)
    with pytest.raises(RuntimeError, match="mismatched"):
        type(model).from_pretrained(tmp_path)


@pytest.mark.slow
def test_pefts_lora_trains_as_over_the_decoded_weights_and_refuses_to_merge():
    peft, losses = import_rival("peft"), []
    for base in reversed(converted_and_decoded(language_model())):
        torch.manual_seed(1)
        model = peft.get_peft_model(base, peft.LoraConfig(target_modules="all-linear"))
        optimizer = torch.optim.SGD([one for one in model.parameters() if one.requires_grad], 1)
        for _ in range(4):
            losses.append(model(input_ids=TOKENS, labels=TOKENS).loss)
            optimizer.zero_grad()
            losses[-1].backward()
            optimizer.step()
    assert len(packed_names(model)) == 8 and losses[-1] < losses[0] - 0.1
    torch.testing.assert_close(losses[4:], losses[:4])
    with pytest.raises(RuntimeError, match="is packed"):
        model.merge_and_unload()


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "saved"), [("llama", ["mlp"]), ("gpt2", ["attn.c_proj"])])
def test_pefts_modules_to_save_train_in_full_and_fit_the_float_model(kind, saved):
    """peft adds the head by itself. GPT-2's layer is square, so a transposed one would load."""
    peft, transformers, states = import_rival("peft"), import_rival("transformers"), []
    config = transformers.AutoConfig.for_model(kind, **SMALL, **MODELS[kind][1], pad_token_id=1)
    torch.manual_seed(0)
    classifier = transformers.AutoModelForSequenceClassification.from_config(config)
    options = {"target_modules": ["q_proj", "c_attn"], "task_type": "SEQ_CLS"}
    for base in converted_and_decoded(classifier):
        torch.manual_seed(1)
        model = peft.get_peft_model(base, peft.LoraConfig(modules_to_save=[*saved], **options))
        model.add_adapter("second", peft.LoraConfig(modules_to_save=[*saved], **options))
        for name in ("default", "second"):
            model.set_adapter(name)
            optimizer = torch.optim.SGD(model.parameters(), 1)
            optimizer.zero_grad()
            model(input_ids=TOKENS, labels=torch.tensor([0, 1])).loss.backward()
            optimizer.step()
            states.append(peft.get_peft_model_state_dict(model, adapter_name=name))
    torch.testing.assert_close(states[:2], states[2:])
    assert type(classifier.score.original_module) is Linear
    trained = states[0]["base_model.model.score.weight"]
    assert not torch.allclose(trained, classifier.score.original_module.weight, atol=0.01)


@pytest.mark.slow
def test_an_adapter_that_peft_added_before_convert_stays_trainable():
    peft = import_rival("peft")
    model = peft.get_peft_model(language_model(), peft.LoraConfig(modules_to_save=["lm_head"]))
    trained = [one for one in model.parameters() if one.requires_grad]
    assert len(packed_names(convert(model, "int4"))) == 8
    model(input_ids=TOKENS, labels=TOKENS).loss.backward()
    assert len(trained) == 5 and all(one.grad is not None for one in trained)
