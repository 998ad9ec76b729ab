"""The script runner, the IPython extension and the pytest plugin."""

import zipfile

import pytest

from tests import child

ACCEL = ("-m", "cupyprims.accel")
INTROSPECT = """if __name__ == "__main__":
    import pickle, sys, neighbour
    class Mine: pass
    print(sys.argv, __file__, sys.path, pickle.loads(pickle.dumps(Mine)) is Mine)"""
SORT = "import cupy; print(cupy.sort(cupy.asarray([2, 1])).tolist())\n"


@pytest.fixture
def run(tmp_path):
    """Writes the files, and runs Python beside them."""

    def run(*arguments, files=(), **environment):
        for name, text in dict(files).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        return child.python(*arguments, cwd=tmp_path, **environment)

    return run


@pytest.mark.parametrize(
    "program",
    [["app/__main__.py"], ["--", "app/__main__.py"], ["-m", "top"], ["-m", "package"]],
    ids=" ".join,
)
def test_a_program_sees_what_python_would_show_it(run, program):
    files = dict.fromkeys(("app/__main__.py", "top.py", "package/__main__.py"), INTROSPECT)
    files |= dict.fromkeys(("app/neighbour.py", "neighbour.py"), "")
    arguments = (*program, "--stats", "-m", "two words", "--", "-h", "")
    expected, done = run(*arguments, files=files), run(*ACCEL, *arguments)
    assert expected.stdout.endswith("True\n")
    assert (done.returncode, done.stdout, done.stderr) == (0, expected.stdout, "")


SAVES_LATE = """if True:
    import atexit, pickle, sys, threading
    class Mine: pass
    def save(when):
        print(when, len(pickle.dumps(Mine())) > 0, sys.argv, sys.path)
    def after_the_body():
        threading.main_thread().join()
        save("thread")
    atexit.register(save, "exit")
    threading.Thread(target=after_the_body).start()"""


@pytest.mark.parametrize("program", ["top.py", "-m top", "-m app", "app", "app.zip"])
def test_a_program_stays_the_main_module_after_its_body(run, tmp_path, program):
    with zipfile.ZipFile(tmp_path / "app.zip", "w") as archive:
        archive.writestr("__main__.py", SAVES_LATE)
    expected = run(*program.split(), files=dict.fromkeys(("top.py", "app/__main__.py"), SAVES_LATE))
    assert [line.split()[:2] for line in expected.stdout.splitlines()] == [
        ["thread", "True"],
        ["exit", "True"],
    ]
    done = run(*ACCEL, *program.split())
    assert (done.returncode, done.stdout, done.stderr) == (0, expected.stdout, "")


def test_a_script_has_the_builtins_module(run):
    assert run(*ACCEL, "job.py", files={"job.py": "__builtins__.print(1)"}).stdout == "1\n"


@pytest.mark.parametrize("program", ["app", "app.zip"])
def test_a_folder_or_a_zip_file_runs(run, tmp_path, program):
    files = {"__main__.py": "import neighbour", "neighbour.py": SORT}
    with zipfile.ZipFile(tmp_path / "app.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    done = run(*ACCEL, program, files={f"app/{name}": text for name, text in files.items()})
    assert done.stdout == "[1, 2]\n"


@pytest.mark.parametrize(
    ("ending", "status", "message"),
    [
        ("", 0, ""),
        ("raise SystemExit(7)", 7, ""),
        ("raise SystemExit('no luck')", 1, "no luck"),
        ("1 / 0", 1, "ZeroDivisionError"),
    ],
)
def test_the_exit_status_is_the_programs_and_stats_come_last(run, ending, status, message):
    done = run(*ACCEL, "--stats", "job.py", files={"job.py": SORT + ending})
    assert (done.returncode, done.stdout) == (status, "[1, 2]\n")
    assert message in done.stderr
    assert done.stderr.split()[-3:] == ["cupy.sort", "1", "0"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "name a script"),
        (["-m"], 2, "name a script"),
        (["missing.py"], 2, "no file 'missing.py'"),
        (["--stat", "job.py"], 2, "unrecognized arguments: --stat"),
        (["-m", "missing"], 1, "No module named missing"),
    ],
)
def test_a_bad_command_gets_a_message(run, arguments, status, message):
    done = run(*ACCEL, *arguments)
    assert done.returncode == status
    assert message in done.stderr


@pytest.mark.parametrize(("mode", "expected"), [("", "lazy"), ("eager", "eager")])
def test_the_runner_compiles_lazily_unless_told(run, mode, expected):
    files = {"job.py": "import cupyprims; cupyprims.show_config()"}
    assert f": {expected}\n" in run(*ACCEL, "job.py", files=files, CUPYPRIMS_COMPILE=mode).stdout


@pytest.mark.gpu("only a real driver can be left uninitialised")
def test_a_script_can_still_fork_and_choose_its_devices(run):
    script = f"""if True:
        import os, cupy
        if os.fork() == 0:
            {SORT}
            raise SystemExit
        os.wait()
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        print(cupy.is_available())"""
    assert run(*ACCEL, "job.py", files={"job.py": script}).stdout == "[1, 2]\nFalse\n"


@pytest.mark.parametrize(
    ("options", "conftest"),
    [
        (["-p", "cupyprims.accel"], "from cupy import pad; assert hasattr(pad, '__wrapped__')"),
        ([], "pytest_plugins = ['cupyprims.accel']"),
    ],
)
def test_the_pytest_plugin_lasts_for_the_session(run, options, conftest):
    test = """def test():
        import cupy, cupyprims
        assert int(cupy.asarray([1, 3]).max()) == 3
        assert cupyprims.accel.stats() == {"ndarray.max": (1, {})}"""
    session = f"""if True:
        import cupy, pytest
        original = cupy.sort
        print(int(pytest.main({["-W", "error", *options]})), cupy.sort is original)"""
    files = {"conftest.py": conftest, "test_job.py": test}
    done = run(
        "-c", session, files=files, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", CUPYPRIMS_COMPILE="lazy"
    )
    assert done.stdout.endswith("0 True\n"), done.stdout + done.stderr


def test_the_ipython_extension_loads_and_unloads(run, tmp_path):
    pytest.importorskip("IPython")
    cells = ["%load_ext cupyprims.accel", SORT, "%unload_ext cupyprims.accel", SORT]
    cells += ["import cupyprims; print(cupyprims.accel.stats()['cupy.sort'].taken)"]
    files = {"cells.ipy": "\n".join(cells)}
    done = run(
        "-m",
        "IPython",
        "cells.ipy",
        files=files,
        IPYTHONDIR=str(tmp_path),
        CUPYPRIMS_COMPILE="lazy",
    )
    assert done.stdout.endswith("[1, 2]\n[1, 2]\n1\n"), done.stdout + done.stderr
