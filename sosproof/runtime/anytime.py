"""Hard time limits. A solver call cannot be interrupted, so a search runs in a process that can be killed."""

import copyreg
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from flint import fmpq_mat

from sosproof.kernel.errors import LimitExceeded, SosproofError

type Search[T] = Callable[[], Iterator[T]]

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


def _serve(search: Search[Any], pipe: Connection, patience: float) -> None:
    if hasattr(os, "setsid"):
        os.setsid()  # so that one signal ends this process and its workers
    exit_with_parent()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # solvers print, and standard output may be JSON
    while True:
        _run(search, pipe)
        try:
            if not pipe.poll(patience):
                return
            search = pipe.recv()
        except Exception:  # the parent then starts a new process, which inherits what this one lacks
            return
        pipe.send("taken")


def _run(search: Search[Any], pipe: Connection) -> None:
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


class _Child:
    """A process that has started on a search. If it `lingers`, it then waits a while for another."""

    def __init__(self, search: Search[Any], lingers: bool) -> None:
        context = process_context()
        # A forked child holds copies of its parent's open files, so it must not stay long.
        patience = (1 if context.get_start_method() == "fork" else 60) * lingers
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(search, theirs, patience), daemon=lingers)
        self._process.start()
        theirs.close()

    def takes(self, search: Search[Any], deadline: float) -> bool:
        """Hand over another search. A child that does not take it is ended."""
        taken = False
        try:
            with suppress(Exception):  # it has left, or the search does not pickle
                self.pipe.send(search)
                taken = self.pipe.poll(min(deadline - time.monotonic(), 10)) and bool(self.pipe.recv())
        finally:
            if not taken:
                self.end()
        return taken

    def end(self) -> None:
        if not self._process.daemon:  # only such a child has workers
            with suppress(AttributeError, OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()
        self.pipe.close()


_lingering: defaultdict[int, list[_Child]] = defaultdict(list)  # by parent, as a fork copies this


def _started(search: Search[Any], deadline: float, lingers: bool) -> _Child:
    with suppress(IndexError):
        if lingers and (child := _lingering[os.getpid()].pop()).takes(search, deadline):
            return child
    return _Child(search, lingers)


def until[T](deadline: float, search: Search[T], brief: bool = False) -> Iterator[T]:
    """Yield what `search()` yields, until it ends or `time.monotonic()` passes `deadline`.

    `search` and its items must pickle. Import what it needs first: a forked child then pays for no import.
    Searches that are often `brief` share a process, since a new one costs more than they do. They may not
    start processes or open files, as that process may be older than the current folder.
    """
    if multiprocessing.current_process().daemon:  # a pool's worker may not have children
        for item in search():
            yield item
            if time.monotonic() > deadline:
                break
        return
    child, kind = _started(search, deadline, brief), "item"
    try:
        while (left := deadline - time.monotonic()) > 0:
            if not child.pipe.poll(min(left, 3600)):
                continue
            try:
                kind, value = child.pipe.recv()
            except EOFError, OSError:
                raise LimitExceeded(
                    "the search process died; the system may have run out of memory"
                ) from None
            if kind == "error":
                raise value
            if kind == "end":
                break
            yield value
    finally:
        if brief and kind == "end":
            _lingering[os.getpid()].append(child)
        else:
            child.end()
