"""Run a CuPy program as `python` would, but on cupyprims' kernels."""

import argparse
import atexit
import builtins
import os
import pkgutil
import runpy
import sys
import types
from collections.abc import Callable

from cupyprims import accel


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m cupyprims.accel",
        "%(prog)s [--stats] (script.py | -m module) [arguments ...]",
        __doc__,
        allow_abbrev=False,
    )
    stats_help = "at exit, print the calls taken and those handed back to CuPy, on stderr"
    parser.add_argument("--stats", action="store_true", help=stats_help)
    parser.add_argument("-m", action="store_true", dest="is_module", help="the program is a module")
    parser.add_argument("argv", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.argv[:1] == ["--"]:
        del options.argv[0]
    if not options.argv:
        parser.error("name a script, or -m and a module")
    if not (options.is_module or os.path.exists(options.argv[0])):
        parser.error(f"there is no file {options.argv[0]!r}")
    return options


# What `python` itself calls for -m. runpy's public functions put the old `__main__` back when the
# program's body ends, and then its exit hooks and threads cannot pickle its classes.
_run_module_as_main: Callable[..., object] = vars(runpy)["_run_module_as_main"]


def _new_main() -> types.ModuleType:
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(main)["__builtins__"] = builtins  # the module, as a script has; exec would give a dict
    return main


def _run_module(name: str) -> None:
    _new_main()
    sys.argv[0] = "-m"  # until the module is found
    _run_module_as_main(name)


def _run_script(path: str) -> None:
    main, absolute_path = _new_main(), os.path.abspath(path)
    if not sys.flags.safe_path:
        del sys.path[0]  # the working directory is there because of our own -m
    if pkgutil.get_importer(path) is not None:  # a folder or a zip file
        sys.path.insert(0, absolute_path)
        _run_module_as_main("__main__", alter_argv=False)
        return
    if not sys.flags.safe_path:
        sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    main.__file__ = absolute_path
    with open(path, "rb") as file:
        code = compile(file.read(), absolute_path, "exec")
    exec(code, vars(main))


def _main() -> None:
    options = _parse()
    sys.argv[:] = options.argv
    if options.stats:
        atexit.register(lambda: print(accel.stats(), file=sys.stderr))
    accel.install()
    if options.is_module:
        _run_module(sys.argv[0])
    else:
        _run_script(sys.argv[0])


if __name__ == "__main__":
    _main()
