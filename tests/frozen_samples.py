"""The frozen samples of format version 1, and small edits of them."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent / "kernel" / "format_v1"
NAMES = sorted(path.name.removesuffix(".cert.json") for path in FOLDER.iterdir())
GALLERY = Path(__file__).parents[1] / "certificates"
GONE = object()


def sample(name, changes=None):
    """In a route, `$` is the statement and `@` the first step. `GONE` removes a key."""
    document = json.loads((FOLDER / f"{name}.cert.json").read_bytes())
    for route, value in (changes or {}).items():
        keys = route.replace("@", "proof.steps.0.").replace("$", "statement.").rstrip(".").split(".")
        node = document
        for key in keys[:-1]:
            node = node[int(key) if isinstance(node, list) else key]
        last = int(keys[-1]) if isinstance(node, list) else keys[-1]
        if value is GONE:
            del node[last]
        else:
            node[last] = json.loads(json.dumps(value))
    return json.dumps(document).encode()


def identity(strict, *sums, multiples=()):
    """Each sum is its facts, a weight, and one monomial to square."""
    return {
        "rule": "identity",
        "strict": {"weight": "1", "facts": strict},
        "sums": [{"facts": f, "squares": {"basis": [m], "weights": [w], "rows": ["1"]}} for f, w, m in sums],
        "multiples": [{"fact": k, "by": by} for k, by in multiples],
        "remainder": [],
    }


def relation(numerator, sign=">=", divisors=()):
    return {"numerator": numerator, "divisors": list(divisors), "relation": sign}
