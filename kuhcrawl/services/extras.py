"""The optional parts of kuhcrawl. In a clone each is installed when it is first needed."""

import shutil
from contextlib import suppress
from functools import cache
from importlib import invalidate_caches
from importlib.util import find_spec

from kuhcrawl.config import Config
from kuhcrawl.errors import BadInput

# Extra: the modules that it installs.
MODULES = {
    "browser": ("playwright",),
    "opensearch": ("opensearchpy",),
    "rerank": ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers"),
    "spam": ("sklearn",),
}


def require(extra: str) -> None:
    """Return once the extra is there. Raises `BadInput` if it cannot be had."""
    if not _is_installed(extra):
        _try_to_install(extra)
        if not _is_installed(extra):
            raise BadInput(
                f"kuhcrawl's {extra} extra is not installed. `./run` adds it when it can reach the package index. "
                f"Without `./run`, install kuhcrawl again with `pip install '.[{extra}]'` in its source folder."
            )


def browser_program(config: Config) -> str:
    """The path of the browser that renders pages. Raises `BadInput` if it, or the extra, is missing."""
    program = shutil.which(config.browser)
    if program is None:
        raise BadInput(
            f"Rendering needs a browser, and there is no program {config.browser!r}. "
            "Install Chromium (on Debian: apt install chromium), or set KUHCRAWL_BROWSER to its path."
        )
    require("browser")
    return program


def _is_installed(extra: str) -> bool:
    return all(find_spec(module) for module in MODULES[extra])


@cache
def _try_to_install(extra: str) -> None:
    """A process tries once. An environment that somebody else has made is theirs to change."""
    from kuhcrawl.services import installing

    if installing.is_running_in_clone():
        with suppress(installing.InstallationFailed, OSError):
            installing.add_extra(extra)
        invalidate_caches()
