"""Fetches a model once, and runs it. It needs the `rerank` extra."""

import shutil
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy
import onnxruntime
import platformdirs
from filelock import FileLock
from numpy.typing import NDArray
from tokenizers import Tokenizer
from xxhash import xxh3_64_hexdigest

from kuhcrawl.errors import BadInput
from kuhcrawl.search.models.conversion import POOLING_FILE, write_cross_encoder, write_embedder
from kuhcrawl.terminal import say

FILES = ("config.json", "tokenizer.json", "model.safetensors")
GRAPH_VERSION = 1  # Raise it when `conversion` writes another graph.
REMEMBERED = 5000  # The next page of results, and a whole class with one question, then cost nothing.

# The cost of a text grows with its length.
PAIR_TOKENS = 168
TEXT_TOKENS = 256

UNRELATED = (
    ("Why is the sky blue?", "Knead the dough for ten minutes, and bake it in a hot oven."),
    ("how to repair a bicycle", "The king died in 1547, and his young son followed him on the throne."),
    ("When does the shop open?", "Whales are mammals that live in the sea and breathe air."),
    ("names of the planets", "Tenants must give three months' notice before they move out."),
)

Vector = NDArray[numpy.float32]


class _Model:
    """Safe to share between threads. Each call uses one core."""

    def __init__(self, folder: Path, max_tokens: int) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The higher levels fuse the layer norms into an operator that is slower on the CPU.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])

    def _run(self, text: str, second: str | None = None) -> Vector:
        encoded = self._tokenizer.encode(text, second)
        inputs = {"tokens": numpy.array([encoded.ids]), "segments": numpy.array([encoded.type_ids])}
        return numpy.ravel(self._session.run(None, inputs)[0])


class CrossEncoder(_Model):
    def __init__(self, name: str) -> None:
        """`name` is a folder, or a model's name on the Hugging Face hub."""
        super().__init__(_prepared(name, FILES, write_cross_encoder), PAIR_TOKENS)
        self.score = lru_cache(REMEMBERED)(self._score)

    def _score(self, question: str, passage: str) -> float:
        """A logit: above 0, the passage more likely answers the question than not."""
        return float(self._run(question, passage).item())


class Embedder(_Model):
    def __init__(self, name: str) -> None:
        super().__init__(_prepared(name, (*FILES, POOLING_FILE), write_embedder), TEXT_TOKENS)
        self.of_query = lru_cache(REMEMBERED)(self.vector)
        # Models differ widely in the cosine that they give to texts that have nothing in common.
        questions, texts = (numpy.array(list(map(self.vector, some))) for some in zip(*UNRELATED, strict=True))
        self.unrelated = float((questions @ texts.T).mean())

    def vector(self, text: str) -> Vector:
        """Its length is 1, so the product of two is their cosine."""
        found = self._run(text)
        return found / numpy.linalg.norm(found)


def _prepared(name: str, files: tuple[str, ...], write: Callable[[Path, Path], None]) -> Path:
    """The folder in the user's cache that holds the model in int8. It is made on first use."""
    source = Path(name).expanduser()
    is_folder = source.is_dir()
    if is_folder:
        _require_files(source, files)
    origin = f"{source.resolve()} {(source / 'model.safetensors').stat().st_mtime_ns}" if is_folder else name
    identity = xxh3_64_hexdigest(f"{GRAPH_VERSION} {write.__name__} {origin}".encode())
    folder = platformdirs.user_cache_path("kuhcrawl") / "models" / identity
    if not (folder / "model.onnx").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if not (folder / "model.onnx").exists():  # Another process may have made it while this one waited.
                source = source if is_folder else _download(name, files)
                say(f"Preparing the model {name} in {folder} (once) ...")
                shutil.copyfile(source / "tokenizer.json", folder / "tokenizer.json")
                write(source, folder / "unfinished.onnx")
                (folder / "unfinished.onnx").rename(folder / "model.onnx")
    return folder


def _download(name: str, files: tuple[str, ...]) -> Path:
    """The hub's client shows its progress, and goes on with an interrupted download."""
    import huggingface_hub

    say(f"Downloading the model {name} from the Hugging Face hub (once) ...")
    source = Path(huggingface_hub.snapshot_download(name, allow_patterns=list(files)))
    _require_files(source, files)
    return source


def _require_files(source: Path, files: tuple[str, ...]) -> None:
    if missing := [file for file in files if not (source / file).is_file()]:
        raise BadInput(f"it lacks {' and '.join(missing)}")
