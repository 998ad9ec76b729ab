"""Run a CuPy program as `python` would, but on cupyprims' kernels."""

import argparse
import atexit
import builtins
import os
import pkgutil
import runpy
import sys
import types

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


def _run_script(path: str) -> None:
    is_source = pkgutil.get_importer(path) is None  # and not a folder or a zip file
    if not sys.flags.safe_path:  # the working directory is there because of our own -m
        sys.path[:1] = [os.path.dirname(os.path.realpath(path))] if is_source else []
    if not is_source:
        runpy.run_path(path, run_name="__main__")
        return
    # runpy could not give a script an absolute __file__ and leave sys.argv[0] as it was typed.
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = os.path.abspath(path)
    with open(path, "rb") as file:
        code = compile(file.read(), main.__file__, "exec")
    vars(main)["__builtins__"] = builtins  # the module, as a script has; exec would give a dict
    exec(code, vars(main))


def _main() -> None:
    options = _parse()
    sys.argv[:] = options.argv
    if options.stats:
        atexit.register(lambda: print(accel.stats(), file=sys.stderr))
    accel.install()
    if options.is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        _run_script(sys.argv[0])


if __name__ == "__main__":
    _main()
