"""Printing results and leaving with their exit status."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from sosproof.runtime.result import Result, worst
from sosproof.runtime.text import printable


def note(text: str) -> None:
    print(text, file=sys.stderr)


def finish(result: Result, as_json: bool, written: Path | None = None) -> NoReturn:
    """Print a result and exit. `written` is the file that the command wrote."""
    if as_json:
        print(json.dumps(result.to_json() | ({} if written is None else {"output": str(written)})))
    else:
        print(result.report, file=sys.stderr if result.status == "error" else sys.stdout)
        if written is not None:
            print(f"Wrote {printable(str(written))}")
    sys.exit(result.exit_status)


def finish_all(
    results: Sequence[Result], details: Sequence[dict[str, Any]], as_json: bool, text: str
) -> NoReturn:
    """Print several results, each with its `details` in JSON or all as `text`, and exit with the worst."""
    overall = worst(results)
    listed = [result.to_json() | extra for result, extra in zip(results, details, strict=True)]
    print(json.dumps({"status": overall.status, "results": listed}) if as_json else text)
    sys.exit(overall.exit_status)
