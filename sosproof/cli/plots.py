"""Saving a picture. Matplotlib loads only when one is asked for."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sosproof.kernel.errors import InputError
from sosproof.runtime.files import PathLike, check_output, write_file


def check_plot(path: Path | None, others: Iterable[PathLike | None] = ()) -> None:
    """Refuse, before any search, a picture that cannot be written or is another file of the command."""
    if path is not None:
        if path.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError(f"cannot draw {path}: its name must end in .png, .svg or .pdf")
        check_output(path, others)


@contextmanager
def figure(path: Path, size: tuple[float, float] = (10, 4)) -> Iterator[Any]:
    """A Matplotlib figure that is saved on leaving. Users' text in it is never read as mathematics."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    style: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
    with rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        picture, image = Figure(figsize=size, layout="constrained"), io.BytesIO()
        yield picture
        picture.savefig(image, format=path.suffix[1:].lower(), dpi=120)
    write_file(path, image.getvalue())
