"""The language of a text, with the declared one as a hint."""

import re
import threading
from functools import cache
from typing import Any

from resiliparse.parse.lang import detect_fast

_SAME = {"nb": "no", "nn": "no"}
_loading = threading.Lock()


def detect_language(text: str, declared: str | None = None) -> str | None:
    """An ISO 639-1 code (`no` for both kinds of Norwegian); None if neither the text nor the hint tells."""
    match = re.match(r"\s*([a-z]{2})(?![a-z])", (declared or "").lower())
    hint = _SAME.get(match[1], match[1]) if match else None
    sample = text[:1000]
    if len(re.findall(r"[^\W\d]", sample[:200])) < 10:
        return hint
    if len(sample) > 200 and hint not in (None, "da", "no") and detect_fast(sample)[0] == hint:
        return hint
    with _loading:
        model = _model()
    return str(model.classify(sample)[0])


@cache
def _model() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
