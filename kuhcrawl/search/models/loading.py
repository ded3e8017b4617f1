"""Holds the models of a process, and lends each to as many searches at once as there are cores to spare."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from kuhcrawl.config import PREFIX, Config
from kuhcrawl.errors import BadInput
from kuhcrawl.services import extras
from kuhcrawl.services.cores import usable_cores

if TYPE_CHECKING:
    from kuhcrawl.search.models.running import CrossEncoder, Embedder

logger = logging.getLogger(__name__)

Model = TypeVar("Model")

CORES = usable_cores()
RETRY_SECONDS = 600


class Lender(Generic[Model]):
    def __init__(self, switch: str, make: Callable[[str], Model], at_once: int, patience_seconds: float) -> None:
        """`switch` is the setting that asks for the model. A search waits so long for its turn."""
        self.switch = switch
        self.free_cores = threading.BoundedSemaphore(at_once)
        self._make = make
        self._patience_seconds = patience_seconds
        self._loaded: dict[str, Model] = {}
        self._next_try: dict[str, float] = {}
        self._loading = threading.Lock()

    def name(self, config: Config) -> str:
        return str(getattr(config, f"{self.switch}_model"))

    def load(self, config: Config) -> Model:
        """Wait until the model is ready, downloading it if need be. Raises `BadInput` if that cannot be."""
        name = self.name(config)
        with self._loading:
            if name not in self._loaded:
                extras.require("rerank")
                try:
                    self._loaded[name] = self._make(name)
                except Exception as error:  # The hub's client, the tokenizer and onnxruntime each have their own.
                    cause = str(error).strip().partition("\n")[0].rstrip(".")
                    raise BadInput(
                        f"The model {name} cannot be loaded: {cause}. Check the network, or set "
                        f"{PREFIX}{self.switch.upper()}_MODEL to a folder with the model's files."
                    ) from None
            return self._loaded[name]

    def load_or_warn(self, config: Config) -> None:
        self._next_try[self.name(config)] = time.monotonic() + RETRY_SECONDS
        try:
            self.load(config)
        except BadInput as error:
            logger.warning("%s Until then, search goes by words alone.", error)

    def start_loading(self, config: Config) -> None:
        """Load the model in the background, unless that has been tried lately."""
        if time.monotonic() >= self._next_try.get(self.name(config), 0):
            self._next_try[self.name(config)] = time.monotonic() + RETRY_SECONDS
            threading.Thread(target=self.load_or_warn, args=(config,), name="model", daemon=True).start()

    @contextmanager
    def borrow(self, config: Config) -> Iterator[Model | None]:
        """The model, or None if it is not there or not free. This never waits for it to load."""
        model = self._loaded.get(self.name(config))
        if model is None:
            self.start_loading(config)
            yield None
        elif self.free_cores.acquire(timeout=self._patience_seconds):
            try:
                yield model
            finally:
                self.free_cores.release()
        else:
            yield None


def _cross_encoder(name: str) -> "CrossEncoder":
    from kuhcrawl.search.models.running import CrossEncoder

    return CrossEncoder(name)


def _embedder(name: str) -> "Embedder":
    from kuhcrawl.search.models.running import Embedder

    return Embedder(name)


RERANKER = Lender("rerank", _cross_encoder, at_once=max(1, CORES // 2), patience_seconds=0)
EMBEDDER = Lender("meaning", _embedder, at_once=CORES, patience_seconds=1)


def wanted(config: Config) -> list[Lender[Any]]:
    """Those that are switched on."""
    lenders: list[Lender[Any]] = [EMBEDDER, RERANKER]
    return [lender for lender in lenders if getattr(config, lender.switch)]


def start_loading(config: Config) -> None:
    for lender in wanted(config):
        lender.start_loading(config)
