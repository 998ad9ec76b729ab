"""The networks, run in NumPy."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cupyprims._filter.networks import network_for


def box(*sizes):
    return frozenset(itertools.product(*map(range, sizes)))


def assert_finds_the_rank(footprint, rank, tile, images):
    nodes, outputs = network_for(footprint, rank, tile)
    values = {}
    for number, (operation, operands) in nodes.items():
        if operation == "read":
            values[number] = images[operands]
        else:
            values[number] = getattr(np, f"{operation}imum")(*(values[x] for x in operands))
    assert set(outputs) == box(*tile)
    for output, number in outputs.items():
        window = [images[tuple(np.add(output, pixel))] for pixel in footprint]
        np.testing.assert_array_equal(values[number], np.sort(window, axis=0)[rank])


@pytest.mark.parametrize("rank", range(9))
def test_every_image_of_zeros_and_ones(rank):
    """A network that gets these right gets every image right."""
    images = np.arange(1 << 16) >> np.arange(16)[:, None] & 1
    assert_finds_the_rank(box(3, 3), rank, (2, 2), images.reshape(4, 4, -1))


@settings(max_examples=150)
@given(st.data(), st.sampled_from([(40,), (8, 8), (4, 4, 4)]))
def test_any_footprint_rank_and_tile(data, widest):
    whole = box(*(data.draw(st.integers(1, n)) for n in widest))
    footprint = whole - data.draw(st.sets(st.sampled_from(sorted(whole)), max_size=len(whole) - 1))
    tile = tuple(data.draw(st.sampled_from([1, 2, 4])) for _ in widest)
    images = np.random.default_rng(0).random((*np.add(widest, tile), 200))
    assert_finds_the_rank(footprint, data.draw(st.integers(0, len(footprint) - 1)), tile, images)


@pytest.mark.parametrize(
    ("size", "tile", "most"), [(3, (2, 2), 20), (5, (2, 4), 64), (9, (4, 4), 215)]
)
def test_outputs_share_their_comparisons(size, tile, most):
    nodes, outputs = network_for(box(size, size), size * size // 2, tile)
    assert sum(node.operation != "read" for node in nodes.values()) < (most + 1) * len(outputs)
