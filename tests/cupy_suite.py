"""A pytest plugin for running CuPy's own tests under accel; see docs/testing.md.

From 14.3 that suite makes it an error to compile with an option that CuPy's header cache does not
know. Ours only turns on a type, and cannot change which headers a kernel includes.
"""

import cupy

OUR_OPTION = "--device-int128"


def pytest_configure():
    if cache := getattr(cupy._core, "_header_cache_keys", None):
        get_cache_key = cache.get_cache_key
        cache.get_cache_key = lambda source, options=(), **others: get_cache_key(
            source, [option for option in options if option != OUR_OPTION], **others
        )
