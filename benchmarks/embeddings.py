"""Neural embeddings of public texts, made once on the processor and kept in the cache.

The models come from the Hugging Face hub, and run with 8-bit weights. A text's embedding is the
mean of its tokens' vectors, scaled to a length of 1.
"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from itertools import count, groupby
from pathlib import Path

import numpy as np

from benchmarks.inputs import CACHE, docs_texts, records

MINILM, E5 = "Xenova/all-MiniLM-L6-v2", "intfloat/e5-small-v2"
PHRASE_TOKENS = 10


def _saved(make: Callable[[], np.ndarray]) -> Callable[[], Path]:
    @wraps(make)
    def path() -> Path:
        file = CACHE / f"{make.__name__}.npy"
        if not file.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            np.save(file.with_suffix(".part.npy"), make())
            file.with_suffix(".part.npy").rename(file)
        return file

    return path


@_saved
def minilm() -> np.ndarray:
    return _embedded(_download(MINILM, "onnx/model_quantized.onnx"), _sentences(MINILM, "", 32))


@_saved
def e5() -> np.ndarray:
    """Fewer and shorter sentences, since this model is twice as deep."""
    return _embedded(_as_onnx(E5), _sentences(E5, "query: ", 16)[:37_000])


@_saved
def million() -> np.ndarray:
    """The news and the docs corpus, cut into distinct runs of ten tokens, in random order.

    These are static embeddings, as Model2Vec makes them: MiniLM embeds each token alone, and a
    phrase is the mean of its tokens, less the part that all have in common.
    """
    tokenizer = _tokenizer(MINILM)
    phrases = set()
    for text in (*_news(), *docs_texts()):
        words = " ".join(re.findall(r"\w+", text.replace("_", " ")))
        first, *tokens, last = tokenizer.encode(words).ids
        phrases.update(zip(*[iter(tokens)] * PHRASE_TOKENS, strict=False))
    chosen = np.random.default_rng(0).permutation(np.array(sorted(phrases)))[:1_002_000]
    vocabulary, places = np.unique(chosen, return_inverse=True)
    alone = [(first, token, last) for token in vocabulary]
    table = _embedded(_download(MINILM, "onnx/model_quantized.onnx"), alone)
    table -= table.mean(axis=0)
    rows = np.empty((len(chosen), table.shape[1]), np.float32)
    for start in range(0, len(rows), 1000):
        sums = table[places[start : start + 1000]].sum(axis=1)
        rows[start : start + 1000] = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    return rows


@_saved
def tenth_of_million() -> np.ndarray:
    return np.load(million(), mmap_mode="r")[:100_000]


def _news() -> list[str]:
    return [record["text"] for record in records("reuters21578")]


def _sentences(model: str, prefix: str, most_tokens: int) -> list[list[int]]:
    """The distinct sentences of over 50 characters in the news, in random order."""
    split = (re.split(r"(?<=[.!?]) ", " ".join(text.split())) for text in _news())
    sentences = sorted({each for some in split for each in some if len(each) > 50})
    np.random.default_rng(0).shuffle(sentences)
    tokenizer = _tokenizer(model)
    encoded = (list(tokenizer.encode(prefix + sentence).ids) for sentence in sentences)
    return [tokens[:-1][: most_tokens - 1] + tokens[-1:] for tokens in encoded]


def _download(model: str, name: str) -> str:
    from huggingface_hub import hf_hub_download

    return hf_hub_download(model, name)


def _tokenizer(model: str):
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(_download(model, "tokenizer.json"))
    tokenizer.padding = tokenizer.truncation = None
    return tokenizer.compile()


def _embedded(model: str | Path, texts: Sequence[Sequence[int]]) -> np.ndarray:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    rows = np.empty((len(texts), session.get_outputs()[0].shape[-1]), np.float32)
    for batch in _batches_of_one_length(texts):
        tokens = np.array([texts[number] for number in batch], np.int64)
        zeros = np.zeros_like(tokens)
        known = {"input_ids": tokens, "attention_mask": zeros + 1, "token_type_ids": zeros}
        inputs = {each.name: known[each.name] for each in session.get_inputs()}
        rows[batch] = session.run(None, inputs)[0].mean(axis=1)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _batches_of_one_length(texts: Sequence[Sequence[int]]) -> Iterable[list[int]]:
    lengths = list(map(len, texts))
    order = sorted(range(len(texts)), key=lengths.__getitem__)
    for length, group in groupby(order, lengths.__getitem__):
        numbers, size = list(group), 384 // length
        yield from (numbers[start : start + size] for start in range(0, len(numbers), size))


def _as_onnx(model: str) -> Path:
    """A BERT encoder from its published weights, which spares the benchmarks PyTorch."""
    from onnx import TensorProto, helper, numpy_helper
    from onnxruntime.quantization import quantize_dynamic
    from safetensors.numpy import load_file

    weights = load_file(_download(model, "model.safetensors"))
    config = json.loads(Path(_download(model, "config.json")).read_text(encoding="utf-8"))
    nodes, constants, names = [], [], map("t{}".format, count())

    def node(operator: str, *inputs: str | np.ndarray, **attributes: object) -> str:
        named = [each if isinstance(each, str) else next(names) for each in inputs]
        for each, name in zip(inputs, named, strict=True):
            if each is not name:
                constants.append(numpy_helper.from_array(each, name))
        nodes.append(helper.make_node(operator, named, [next(names)], **attributes))
        return nodes[-1].output[0]

    def fused(operator: str, *inputs: str | np.ndarray, **attributes: object) -> str:
        return node(operator, *inputs, domain="com.microsoft", **attributes)

    def dense(x: str, name: str) -> str:
        return node("Add", node("MatMul", x, weights[f"{name}.weight"].T), weights[f"{name}.bias"])

    def normalized(x: str, y: str, name: str) -> str:
        scale, shift = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return node("LayerNormalization", node("Add", x, y), scale, shift, epsilon=1e-12)

    words, places, segments = (
        weights[f"embeddings.{name}_embeddings.weight"]
        for name in ("word", "position", "token_type")
    )
    length = node("Shape", "input_ids", start=1)
    places = node("Slice", places + segments[0], np.array([0]), length)
    x = normalized(node("Gather", words, "input_ids"), places, "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(config["num_hidden_layers"])):
        roles = (dense(x, f"{layer}.attention.self.{role}") for role in ("query", "key", "value"))
        mixed = fused("MultiHeadAttention", *roles, num_heads=config["num_attention_heads"])
        attention = f"{layer}.attention.output"
        x = normalized(x, dense(mixed, f"{attention}.dense"), attention)
        wide = fused("Gelu", dense(x, f"{layer}.intermediate.dense"))
        x = normalized(x, dense(wide, f"{layer}.output.dense"), f"{layer}.output")

    tokens = helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])
    shape = ["texts", "tokens", config["hidden_size"]]
    vectors = helper.make_tensor_value_info(x, TensorProto.FLOAT, shape)
    graph = helper.make_graph(nodes, model, [tokens], [vectors], constants)
    operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    path = CACHE / f"{Path(model).name}.onnx"
    quantize_dynamic(
        helper.make_model(graph, opset_imports=operators, ir_version=9),
        path,
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )
    return path
