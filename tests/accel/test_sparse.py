import cupy
import numpy as np
import pytest
from cupyx.scipy import sparse

from cupyprims import accel
from tests import child
from tests.oracle import assert_same
from tests.segmented.checks import offsets_of, orders

SIDE = 3000


def unsorted(kind, dtype, lengths):
    """A matrix, and the host's copy of its data, indices and offsets. Some indices repeat."""
    rng, offsets = np.random.default_rng(0), offsets_of(lengths + [0] * (SIDE - len(lengths)))
    host = (
        rng.random(offsets[-1]).astype(dtype),
        rng.integers(0, SIDE, offsets[-1], "i4"),
        offsets.astype("i4"),
    )
    return getattr(sparse, f"{kind}_matrix")(
        tuple(map(cupy.asarray, host)), shape=(SIDE, SIDE)
    ), host


@pytest.mark.usefixtures("patched")
@pytest.mark.parametrize("kind", ["csr", "csc"])
@pytest.mark.parametrize("dtype", ["f4", "f8", "c16"])
def test_indices_are_sorted_in_place(kind, dtype):
    matrix, (data, indices, offsets) = unsorted(kind, dtype, [15, 0, 1, 100, 2500, 7])
    own_data, own_indices = matrix.data, matrix.indices
    for _ in range(2):  # the second call finds them sorted
        assert matrix.sort_indices() is None
    order = orders(indices, offsets)[1]
    assert_same(own_indices, indices[order])
    assert_same(own_data, data[order])
    assert matrix.has_sorted_indices
    assert accel.stats()[f"cusparse.{kind}sort"] == (1, {})


def test_the_result_is_cupys_own():
    ours, theirs = (unsorted("csr", "f4", [15, 0, 100, 2500])[0] for _ in range(2))
    theirs.sort_indices()
    with accel.enabled():
        ours.sort_indices()
    assert_same(ours.indices, theirs.indices.get())
    assert_same(ours.data, theirs.data.get())


def test_cusparse_is_patched_when_the_program_imports_it():
    script = """if True:
        import sys, cupy
        from cupyprims import accel
        with accel.enabled():
            assert "cupyx.cusparse" not in sys.modules
            from cupyx.scipy.sparse import csr_matrix
            arrays = [1.0, 2.0], [1, 0], [0, 2]
            csr_matrix(tuple(map(cupy.asarray, arrays)), shape=(1, 2)).sort_indices()
        print(accel.stats()["cusparse.csrsort"].taken)"""
    assert child.output("-c", script, CUPYPRIMS_COMPILE="lazy") == "1\n"
