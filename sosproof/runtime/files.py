"""Reading certificates, and writing files atomically and never over an input."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from sosproof.kernel import limits
from sosproof.kernel.errors import InputError
from sosproof.kernel.limits import Budget

type PathLike = str | os.PathLike[str]


@contextmanager
def file_errors(action: str, path: PathLike) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot {action} {path}: {getattr(error, 'strerror', None) or error}") from None


def _unpacked_limit(packed_size: int) -> int:
    return min(limits.FILE_BYTES, max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * packed_size))


def read_certificate(path: PathLike, limit_factor: int = 1) -> bytes:
    packed = os.fspath(path).endswith(".gz")
    with file_errors("read", path), (gzip.open if packed else open)(path, "rb") as file:
        limit = _unpacked_limit(os.path.getsize(path)) if packed else limits.FILE_BYTES
        chunks: list[bytes] = []
        size = 0
        while chunk := file.read(2**22):
            size += len(chunk)
            Budget(limit_factor).allow(size, limit, "bytes in the unpacked file")
            chunks.append(chunk)
    return b"".join(chunks)


def _packed(data: bytes) -> bytes:
    packed = gzip.compress(data, compresslevel=4 if len(data) < 2**24 else 1, mtime=0)
    if len(data) <= _unpacked_limit(len(packed)):
        return packed
    # So repetitive that it would look like a bomb. Huffman codes alone gain less than the limit's ratio.
    compressor = zlib.compressobj(wbits=31, strategy=zlib.Z_HUFFMAN_ONLY)
    return compressor.compress(data) + compressor.flush()


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    scratch = target.with_name(f".sosproof-{os.urandom(6).hex()}.tmp")
    try:
        yield scratch
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: PathLike, data: bytes) -> None:
    """Replace `path` whole or not at all. A name that ends in `.gz` is gzipped."""
    target = Path(os.path.realpath(path))
    with file_errors("write", path), _scratch_beside(target) as scratch:
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        with scratch.open("xb") as file:
            if target.exists():
                scratch.chmod(target.stat().st_mode)  # a certificate holds data, so keep it as private
            file.write(_packed(data) if os.fspath(path).endswith(".gz") else data)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(target)


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse, before any search, an output that cannot be written or that is one of `inputs`."""
    target = Path(os.path.realpath(path))
    with file_errors("write", path):
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        for source in filter(None, inputs):
            same = target.exists() and os.path.exists(source) and target.samefile(source)
            if same or os.path.realpath(source) == str(target):
                raise InputError(f"cannot write {path}: this command also uses it as {source}")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        with _scratch_beside(target) as scratch:
            scratch.touch(exist_ok=False)


def unused_name(beside: PathLike, suffix: str = ".cert.json", joiner: str = "-") -> Path:
    """A path next to `beside`, with its stem, at which there is no file."""
    source = Path(beside)
    names = (source.with_name(f"{source.stem}{f'{joiner}{k}' if k > 1 else ''}{suffix}") for k in count(1))
    return next(name for name in names if not os.path.lexists(name))
