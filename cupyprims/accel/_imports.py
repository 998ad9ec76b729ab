"""Waits for a program to import a module."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


class _Watcher:
    """A finder for `sys.meta_path`. It loads one module as usual, and then calls back."""

    def __init__(self, name: str, callback: Callable[[], None]) -> None:
        self._name, self._callback = name, callback

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != self._name or not (spec := PathFinder.find_spec(name, path)):
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_call_back(module: ModuleType) -> None:
            execute(module)
            self._callback()

        loader.exec_module = execute_and_call_back
        return spec


@contextlib.contextmanager
def after_import(name: str, callback: Callable[[], None]) -> Iterator[None]:
    """Calls back now if the module is there, and otherwise if it is imported within the block."""
    if name in sys.modules:
        callback()
        yield
        return
    sys.meta_path.insert(0, watcher := _Watcher(name, callback))
    yield
    sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not watcher]
