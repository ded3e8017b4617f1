"""A spam classifier that learns from editors' verdicts: logistic regression over the words of a page.

A trained model is plain numbers, so it is stored without a pickle and applied without scikit-learn.
"""

import re
from collections import Counter
from dataclasses import dataclass

from kuhcrawl.errors import BadInput
from kuhcrawl.model import Document
from kuhcrawl.model.pages import PageRecord

LEAST_EXAMPLES = 10  # Of each kind.
LEAST_PRECISION, LEAST_RECALL = 0.95, 0.7
_THRESHOLD = 1.0  # Log-odds, so 73% sure.
_VOCABULARY = 20_000
_FOLDS = 5


@dataclass(frozen=True)
class Classifier:
    weights: dict[str, float]
    bias: float

    def is_spam(self, text: str) -> bool:
        evidence = sum(self.weights.get(word, 0) * value for word, value in _features(text).items())
        return evidence > 0 and evidence + self.bias > _THRESHOLD


def sample(page: PageRecord) -> str:
    """What the classifier sees of a page."""
    return f"{page['title']}\n{page['text'][:4000]}"


def check(examples: dict[str, tuple[bool, str]]) -> None:
    """Raises `BadInput` if there are too few to train on."""
    spam = sum(is_spam for is_spam, _ in examples.values())
    if min(spam, len(examples) - spam) < LEAST_EXAMPLES:
        raise BadInput(
            f"Training needs verdicts on {LEAST_EXAMPLES} different pages of each kind, and has {spam} spam "
            f"and {len(examples) - spam} not spam. Give more with `kuhcrawl spam mark` and `kuhcrawl spam clear`."
        )


def train(examples: dict[str, tuple[bool, str]]) -> tuple[Classifier, Document]:
    """`examples` maps a sample to whether it is spam, and to its site. Returns the model and its report."""
    from sklearn.model_selection import StratifiedGroupKFold

    texts = list(examples)
    labels, sites = zip(*examples.values(), strict=True)
    report: Document = {"spam": sum(labels), "not_spam": len(labels) - sum(labels)}

    # Pages of one site are alike, so whole sites are held out if there are enough.
    by_site = all(len({site for spam, site in examples.values() if spam == kind}) >= _FOLDS for kind in (True, False))
    folds = StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=0)
    flagged = []
    for taught, held_out in folds.split(texts, labels, sites if by_site else texts):
        model = _fit([texts[n] for n in taught], [labels[n] for n in taught])
        flagged += [labels[n] for n in held_out if model.is_spam(texts[n])]
    precision, recall = sum(flagged) / max(1, len(flagged)), sum(flagged) / report["spam"]
    used = precision >= LEAST_PRECISION and recall >= LEAST_RECALL
    return _fit(texts, list(labels)), report | {"precision": precision, "recall": recall, "used": used}


def _fit(texts: list[str], labels: list[bool]) -> Classifier:
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    rows = [_features(text) for text in texts]
    common = dict(Counter(word for row in rows for word in row).most_common(_VOCABULARY))
    if not common or len(set(labels)) < 2:
        return Classifier({}, 0)
    vectorizer = DictVectorizer().fit([common])
    model = LogisticRegression(C=100, class_weight="balanced", max_iter=500).fit(vectorizer.transform(rows), labels)
    return Classifier(
        dict(zip(vectorizer.feature_names_, model.coef_[0].tolist(), strict=True)), float(model.intercept_[0])
    )


def _features(text: str) -> dict[str, float]:
    words = dict.fromkeys(re.findall(r"[^\W\d_]{2,30}", text.lower()))
    return dict.fromkeys(words, max(len(words), 20) ** -0.5)
