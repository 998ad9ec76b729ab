"""What IPython and pytest call. Neither is imported."""

from typing import Any

from cupyprims.accel._patch import enabled, install, uninstall


def load_ipython_extension(shell: object) -> None:
    install()


def unload_ipython_extension(shell: object) -> None:
    uninstall()


def pytest_load_initial_conftests(early_config: Any) -> None:
    """With ``-p``, the patch is in place before a conftest.py imports names from CuPy."""
    pytest_configure(early_config)


def pytest_configure(config: Any) -> None:
    patch = enabled()
    patch.__enter__()
    config.add_cleanup(lambda: patch.__exit__(None, None, None))
