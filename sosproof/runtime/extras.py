"""Optional dependencies."""

from importlib.util import find_spec

from sosproof.kernel.errors import InputError


def require_extra(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise InputError(
            f'this needs the "{extra}" extra: in a clone of sosproof, run pip install ".[{extra}]"'
        )
