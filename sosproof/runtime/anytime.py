"""Hard time limits. A solver call cannot be interrupted, so a search runs in a process that can be killed."""

import copyreg
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from flint import fmpq_mat

from sosproof.kernel.errors import LimitExceeded, SosproofError

T = TypeVar("T")

copyreg.pickle(fmpq_mat, lambda matrix: (fmpq_mat, (matrix.tolist(),)))  # statements hold such matrices


def process_context() -> Any:
    """The start method that the program chose; otherwise fork on Linux, where it costs no imports."""
    chosen = multiprocessing.get_start_method(allow_none=True)
    return multiprocessing.get_context(chosen or ("fork" if sys.platform == "linux" else "spawn"))


def exit_with_parent() -> None:
    """In a child process: leave Ctrl-C to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()

    def watch() -> None:
        if parent is not None:
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _run(search: Callable[[], Iterator[Any]], pipe: Connection) -> None:
    if hasattr(os, "setsid"):
        os.setsid()  # so that one signal ends this process and its workers
    exit_with_parent()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # solvers print, and standard output may be JSON
    try:
        for item in search():
            pipe.send(("item", item))
        pipe.send(("end", None))
    except SosproofError as error:
        pipe.send(("error", error))
    except MemoryError:
        pipe.send(("error", LimitExceeded("the search ran out of memory")))
    except Exception:
        pipe.send(("error", RuntimeError(f"the search failed:\n{traceback.format_exc()}")))


def until(deadline: float, search: Callable[[], Iterator[T]]) -> Iterator[T]:
    """Yield what `search()` yields, until it ends or `time.monotonic()` passes `deadline`.

    `search` and its items must pickle. Import what it needs first: a forked child then pays for no import.
    """
    if multiprocessing.current_process().daemon:  # a pool's worker may not have children
        for item in search():
            yield item
            if time.monotonic() > deadline:
                break
        return
    context = process_context()
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_run, args=(search, sender))
    child.start()
    sender.close()
    try:
        while (left := deadline - time.monotonic()) > 0:
            if not receiver.poll(min(left, 3600)):
                continue
            try:
                kind, value = receiver.recv()
            except (EOFError, OSError):
                raise LimitExceeded(
                    "the search process died; the system may have run out of memory"
                ) from None
            if kind == "error":
                raise value
            if kind == "end":
                break
            yield value
    finally:
        with suppress(AttributeError, OSError):
            os.killpg(child.pid, signal.SIGKILL)
        child.kill()
        child.join()
        receiver.close()
