"""Runs the examples in a docstring or on a page."""

import doctest

import cupy

import cupyprims
from cupyprims import float4, intrinsics


def run_examples(text, name, **more_names):
    """Returns the names that they define."""
    names = {"cupy": cupy, "cupyprims": cupyprims, "intrinsics": intrinsics, "float4": float4}
    names |= more_names
    examples = doctest.DocTestParser().get_doctest(text.replace("```", ""), names, name, name, 0)
    failed, attempted = doctest.DocTestRunner().run(examples, clear_globs=False)
    assert attempted
    assert not failed
    return examples.globs
