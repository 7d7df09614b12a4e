"""A problem as a caller hands it over: a file, texts or SymPy objects. Unlike a task, it pickles."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sosproof.inputs.problems import Draft, Task, is_problem_text, problem_text


def is_file_name(text: str) -> bool:
    """Whether a text names a problem file. Every relation has a comparison, which few file names have."""
    if len(text) > 4_000 or "\n" in text or "\0" in text:
        return False
    has_relation = not set(text).isdisjoint("<>=≤≥≠")
    return os.path.exists(text) or (text.lower().endswith(".sos") and not has_relation)


def several(items: Any) -> list[Any]:
    """One item or a collection of them, as a list."""
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str | bytes) else [items]


@dataclass(frozen=True)
class _File:
    name: str
    text: str


def _opened(keyword: str, item: Any) -> Any:
    if keyword == "prove" and (
        isinstance(item, os.PathLike) or (isinstance(item, str) and is_file_name(item))
    ):
        return _File(str(item), problem_text(item))
    return item


class Request:
    """Each of `statements` is a keyword of problem files and a text, a SymPy object or a file.

    Files are read at once, and parsed by `task`.
    """

    def __init__(self, statements: Sequence[tuple[str, Any]]) -> None:
        self._statements = [(keyword, _opened(keyword, item)) for keyword, item in statements]

    def task(self) -> tuple[Task, dict[str, Any]]:
        """The task, and the SymPy symbols in it by name."""
        draft, label, reader = Draft(), "the problem", None
        for keyword, item in self._statements:
            own = {"prove": "the goal", "given": "a given"}.get(keyword, f"the {keyword} argument")
            if isinstance(item, _File):
                draft.read_file(item.text, label := item.name)
            elif isinstance(item, str) and keyword == "prove" and is_problem_text(item):
                draft.read_file(item, label)
            elif isinstance(item, str):
                draft.read(keyword, item, own)
            else:
                from sosproof.inputs.symbolic import SymbolicReader

                reader = reader or SymbolicReader(draft)
                reader.read(keyword, item, own)
        return draft.finish(label), reader.symbols if reader else {}
