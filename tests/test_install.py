"""An installed copy, away from the checkout, carries the CUDA sources and runs."""

import shutil
import subprocess

import pytest

from tests import child

pytest.importorskip("hatchling", reason="building the package needs hatchling")

PIP = ("-m", "pip", "--quiet", "--disable-pip-version-check")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation")
JOB = """if True:
    import cupy, cupyprims
    a = cupy.asarray([3.0, 1.0, 2.0], "float32")
    print(cupyprims._core.specs.SOURCE_ROOT)
    print(int(cupyprims.argmin(a)), cupyprims.sort(a).tolist())"""


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    for name in ("cuda", "cupyprims"):
        shutil.copytree(child.ROOT / name, folder / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(child.ROOT / name, folder)
    return folder


def wheel(project):
    child.output(*PIP, "wheel", *OFFLINE, "--wheel-dir", project / "dist", project)
    return next((project / "dist").iterdir())


def git_url(project):
    identity = (
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@localhost",
        "-c",
        "commit.gpgsign=no",
    )
    for command in (["init"], ["add", "."], ["commit", "--message=test"]):
        subprocess.run(["git", *identity, *command], cwd=project, check=True, capture_output=True)
    return f"git+{project.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_runs(tmp_path, project, source):
    site = tmp_path / "site"
    child.output(*PIP, "install", *OFFLINE, "--target", site, source(project))
    shutil.rmtree(project)
    sources, answers = child.output("-c", JOB, path=site, cwd=tmp_path).splitlines()
    assert sources == str(site / "cupyprims" / "_cuda")
    assert answers == "1 [1.0, 2.0, 3.0]"
    assert (site / "cupyprims" / "py.typed").exists()
    assert not (site / "cuda").exists()  # it would shadow NVIDIA's package
