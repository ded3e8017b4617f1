"""Writes a BERT or RoBERTa model as an ONNX graph with int8 weights, straight from its safetensors.

The graph reads one text, or one pair, at a time. It therefore needs no padding and no attention mask.
"""

import json
from pathlib import Path

import numpy
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from kuhcrawl.errors import BadInput

RUNTIME_OPERATORS = "com.microsoft"  # The domain of onnxruntime's fused operators.
# On processors without VNNI, products of full 8-bit weights overflow. Seven bits are safe on all of them.
LARGEST_WEIGHT = 63

POOLING_FILE = "1_Pooling/config.json"

# Model type: the two layers of a cross-encoder's head, and the position of the first token.
ARCHITECTURES = {
    "bert": ("pooler.dense", "classifier", 0),
    "roberta": ("classifier.dense", "classifier.out_proj", 2),
    "xlm-roberta": ("classifier.dense", "classifier.out_proj", 2),
}


def write_cross_encoder(folder: Path, target: Path) -> None:
    """The graph maps `tokens` and `segments` to one score."""
    graph = _Graph(folder)
    if len(graph.settings.get("id2label", ())) != 1:
        raise BadInput("it is no cross-encoder with one score")
    pooler, classifier, _ = ARCHITECTURES[graph.settings["model_type"]]
    pooled = graph.node("Tanh", graph.linear(pooler, graph.encoder(first_token_only=True)))
    onnx.save(graph.finish(graph.linear(classifier, pooled)), target)


def write_embedder(folder: Path, target: Path) -> None:
    """The graph maps `tokens` and `segments` to a vector: the first token's, or the mean of all, as the model says."""
    graph = _Graph(folder, scales_tokens=True)
    pooling = json.loads((folder / POOLING_FILE).read_text("utf-8"))
    is_first = bool(pooling.get("pooling_mode_cls_token"))
    if not (is_first or pooling.get("pooling_mode_mean_tokens")):
        raise BadInput("its vector is neither the first token's nor the mean of all")
    onnx.save(graph.finish(graph.node("ReduceMean", graph.encoder(first_token_only=is_first), axes=[1])), target)


class _Graph:
    """Each method appends nodes, and returns the name of the value that they compute."""

    def __init__(self, folder: Path, *, scales_tokens: bool = False) -> None:
        """With `scales_tokens`, one token's large values do not coarsen the others. That takes a quarter longer."""
        self._scales_tokens = scales_tokens
        self.settings = json.loads((folder / "config.json").read_text("utf-8"))
        if self.settings.get("model_type") not in ARCHITECTURES or self.settings.get("hidden_act") != "gelu":
            raise BadInput("it is no BERT or RoBERTa model")
        self._file = safe_open(folder / "model.safetensors", "numpy")  # It reads bfloat16 through onnx's ml_dtypes.
        names = self._file.keys()  # type: ignore[no-untyped-call]
        self._names = {name.removeprefix("bert.").removeprefix("roberta."): name for name in names}
        self._epsilon = self.settings["layer_norm_eps"]
        self._heads = self.settings["num_attention_heads"]
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def encoder(self, *, first_token_only: bool) -> str:
        """The tokens after all layers. If only the first is needed, the last layer computes no other."""
        state = self.embeddings("embeddings", ARCHITECTURES[self.settings["model_type"]][2])
        *layers, last_layer = [f"encoder.layer.{number}" for number in range(self.settings["num_hidden_layers"])]
        for layer in layers:
            state = self.encoder_layer(layer, state, state)
        wanted = self.node("Gather", state, self.constant(numpy.array([0])), axis=1) if first_token_only else state
        return self.encoder_layer(last_layer, wanted, state)

    def node(self, operator: str, *inputs: str, domain: str = "", **attributes: float | list[int]) -> str:
        name = f"value{len(self._nodes)}"
        node = helper.make_node(operator, inputs, [name], domain=domain)
        node.attribute.extend(helper.make_attribute(key, value) for key, value in attributes.items())
        self._nodes.append(node)
        return name

    def constant(self, values: NDArray[numpy.generic]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name

    def embeddings(self, name: str, first_position: int) -> str:
        # The table of words is four fifths of the model, so it is kept in int8 too.
        words, scales = _quantised(self._weights(f"{name}.word_embeddings.weight"), largest=127)
        rows = self.node("Cast", self.node("Gather", self.constant(words), "tokens"), to=TensorProto.FLOAT)
        word_vectors = self.node("Mul", rows, self.node("Gather", self.constant(scales[:, None]), "tokens"))

        positions = self._weights(f"{name}.position_embeddings.weight")[first_position:]
        length = self.node("Shape", "tokens", start=1)
        position_vectors = self.node("Slice", self.constant(positions), self.constant(numpy.array([0])), length)

        segments = self._weights(f"{name}.token_type_embeddings.weight")
        segment_vectors = self.node("Gather", self.constant(segments), "segments")
        return self._normalised(f"{name}.LayerNorm", self.node("Add", word_vectors, position_vectors), segment_vectors)

    def encoder_layer(self, name: str, state: str, context: str) -> str:
        """The tokens in `state` after they have attended to those in `context`."""
        query = self.linear(f"{name}.attention.self.query", state)
        key = self.linear(f"{name}.attention.self.key", context)
        value = self.linear(f"{name}.attention.self.value", context)
        attended = self.node("MultiHeadAttention", query, key, value, domain=RUNTIME_OPERATORS, num_heads=self._heads)
        mixed = self.linear(f"{name}.attention.output.dense", attended)
        state = self._normalised(f"{name}.attention.output.LayerNorm", state, mixed)

        widened = self.node("Gelu", self.linear(f"{name}.intermediate.dense", state), domain=RUNTIME_OPERATORS)
        return self._normalised(f"{name}.output.LayerNorm", state, self.linear(f"{name}.output.dense", widened))

    def linear(self, name: str, value: str) -> str:
        weights, scales = _quantised(self._weights(f"{name}.weight"), LARGEST_WEIGHT)
        bias = self.constant(self._weights(f"{name}.bias"))
        factors = self.constant(weights.T), self.constant(scales)
        if not self._scales_tokens:  # "" leaves out the zero point.
            return self.node("DynamicQuantizeMatMul", value, *factors, "", bias, domain=RUNTIME_OPERATORS)
        largest = self.node("ReduceMax", self.node("Abs", value), axes=[-1])
        scaled = self.node("Div", value, largest)
        product = self.node("DynamicQuantizeMatMul", scaled, *factors, domain=RUNTIME_OPERATORS)
        return self.node("Add", self.node("Mul", product, largest), bias)

    def finish(self, result: str) -> onnx.ModelProto:
        self._nodes.append(helper.make_node("Identity", [result], ["result"]))
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "n"]) for name in ("tokens", "segments")]
        output = helper.make_tensor_value_info("result", TensorProto.FLOAT, [1, 1, "width"])
        graph = helper.make_graph(self._nodes, "encoder", inputs, [output], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME_OPERATORS, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)

    def _normalised(self, name: str, first: str, second: str) -> str:
        """The layer norm of a sum."""
        scale = self.constant(self._weights(f"{name}.weight"))
        bias = self.constant(self._weights(f"{name}.bias"))
        return self.node("LayerNormalization", self.node("Add", first, second), scale, bias, epsilon=self._epsilon)

    def _weights(self, name: str) -> NDArray[numpy.float32]:
        tensor = self._file.get_tensor(self._names[name])  # type: ignore[no-untyped-call]
        return numpy.asarray(tensor, numpy.float32)


def _quantised(matrix: NDArray[numpy.float32], largest: int) -> tuple[NDArray[numpy.int8], NDArray[numpy.float32]]:
    """The matrix in whole numbers up to `largest`, and for each row the factor that restores it."""
    scales = numpy.maximum(numpy.abs(matrix).max(axis=1) / largest, 1e-12)
    return numpy.rint(matrix / scales[:, None]).astype(numpy.int8), scales
