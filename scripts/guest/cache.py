# SPDX-License-Identifier: GPL-2.0
"""Keep downloads and builds, safely for several runs at once."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .host import Failure, say


def folder(name: str) -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    top = Path(os.environ.get("SCHEDFLOW_CACHE") or Path(base, "schedflow"))
    path = top.resolve() / name
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Failure(f"cannot create {path}: {error.strerror}; set "
                      "SCHEDFLOW_CACHE to a writable folder") from error
    return path


def digest(recipe: object) -> str:
    return hashlib.sha256(repr(recipe).encode()).hexdigest()[:10]


@contextmanager
def locked(name: str, announce: bool = False) -> Iterator[None]:
    with open(folder("locks") / name, "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if announce:
                say(f"waiting for another run to finish {name}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def final_name(partial: Path) -> Path:
    """Tell a fill() function where its folder will end up."""
    return partial.with_suffix("")


def place(kind: str, name: str, recipe: object) -> Path:
    """Tell where an entry is, once it is complete."""
    return folder(kind) / f"{name}-{digest(recipe)}"


def entry(kind: str, name: str, recipe: object,
          fill: Callable[[Path], None], resume: bool = False) -> Path:
    """Return the folder made from a recipe, calling fill() the first time.

    A folder gets its final name only when it is complete. With resume,
    fill() is handed whatever an interrupted attempt left behind.
    """
    path = place(kind, name, recipe)
    if path.exists():
        return path
    with locked(f"{kind}-{path.name}", announce=True):
        if not path.exists():
            partial = path.with_name(path.name + ".partial")
            if partial.exists() and not resume:
                shutil.rmtree(partial)
            partial.mkdir(exist_ok=True)
            say(f"preparing {kind}/{path.name} (first use only)")
            try:
                fill(partial)
                partial.rename(path)
            finally:
                if not resume:
                    shutil.rmtree(partial, ignore_errors=True)
    return path
