"""The integer intrinsics, `bitwise_count` and float4."""

import dataclasses

import cupy

import cupyprims
from benchmarks.cases import Case, NearFloor, Operation, Within
from benchmarks.measure import contest, measure, torch
from cupyprims import float4, intrinsics
from cupyprims._elementwise.integers import prototypes

AT_FLOOR, LIKE_A_UFUNC = NearFloor(1.06), Within("CuPy", 3)
VECTORS, PAIRS = (2**26, 4), (2, 2**25, 4)
COUNT = Operation("bitwise_count", cupyprims.bitwise_count, cupy.bitwise_count)


def intrinsic(name, label="", operands=None, stored=None):
    """By default each operand is a row of the input. CuPy's is an ElementwiseKernel."""
    result, parameters = prototypes()[name][0]
    kernel = cupy.ElementwiseKernel(
        ", ".join(f"{stored or dtype} {operand}" for operand, dtype in parameters.items()),
        f"{result} result",
        f"result = __{name}({', '.join(parameters)})",
    )

    def rows(a):
        pairs = zip(a if len(parameters) > 1 else [a], parameters.values(), strict=True)
        views = tuple(row.view(dtype) for row, dtype in pairs)
        return within_a_word(*views) if name == "fns" else views

    ours = getattr(intrinsics, name)
    return Operation(f"{name} {label}".strip(), ours, kernel, operands=operands or rows)


def within_a_word(mask, base, n):
    """Random bases and distances would find nothing."""
    return mask, base & 31, n % 17 - 8


def arithmetic(name, label, operands):
    peers = getattr(cupy, name), getattr(torch, name, None)
    return Operation(f"float4 {label}", getattr(float4, name), *peers, operands=operands)


def in_place(operation):
    """Into the first operand, which the operation must leave as it is."""

    def into_first(function):
        return function and (lambda first, *others: function(first, *others, out=first))

    functions = {key: into_first(getattr(operation, key)) for key in ("ours", "cupy", "torch")}
    return dataclasses.replace(operation, name=f"{operation.name} in place", **functions)


def packing(label, operands):
    stack = lambda *components: cupy.stack(components, -1)  # noqa: E731
    torch_stack = lambda *components: torch.stack(components, -1)  # noqa: E731
    return Operation(
        f"float4 pack {label}".strip(), float4.pack, stack, torch_stack, operands=operands
    )


def off_by_a_float(a):
    return a.reshape(-1)[1:-3].reshape(-1, 4)


SCALED = arithmetic("multiply", "* scalar", lambda a: (a, 2.5))
UNCHANGED = arithmetic("multiply", "* scalar", lambda a: (a, 1.0))
WEIGHTED = arithmetic("multiply", "* one float4", lambda a: (a, a[0].copy()))
SUM = arithmetic("add", "+ float4", tuple)
ROTATED = intrinsic("funnelshift_l", "by a number", lambda a: (a[0], a[1], 7))
CASES = [
    Case(COUNT, "uint32", 2**28, AT_FLOOR),
    Case(COUNT, "uint8", 2**30, AT_FLOOR),
    Case(intrinsic("brev"), "uint32", 2**28, AT_FLOOR),
    Case(SCALED, "float32", VECTORS, AT_FLOOR),
    Case(WEIGHTED, "float32", VECTORS, AT_FLOOR),
    # Other dtypes, operands and alignments.
    Case(COUNT, "int8", 1_000_000_007, AT_FLOOR),
    Case(COUNT, "int16", 2**29, AT_FLOOR),
    Case(COUNT, "int64", 2**27, AT_FLOOR),
    Case(COUNT, "uint8", 2**30, AT_FLOOR, view="[1:]"),
    Case(intrinsic("brev"), "uint32", 2**28, AT_FLOOR, view="[1:]"),
    Case(intrinsic("popc", "widening", lambda a: (a,), "uint8"), "uint8", 2**28, AT_FLOOR),
    Case(ROTATED, "uint32", (2, 100_000_007), AT_FLOOR),
    Case(SUM, "float32", PAIRS, AT_FLOOR),
    Case(arithmetic("divide", "/ float4", tuple), "float32", PAIRS, AT_FLOOR),
    Case(
        arithmetic("divide", "/ scalars", lambda a: (a, abs(a[:, 3:]) + 1)),
        "float32",
        VECTORS,
        AT_FLOOR,
    ),
    Case(in_place(UNCHANGED), "float32", VECTORS, AT_FLOOR),
    Case(packing("", tuple), "float32", (4, 2**26), AT_FLOOR),
    # No targets: other views, and the one intrinsic that is many instructions.
    Case(packing("of views", lambda a: float4.unpack(a)[::-1]), "float32", VECTORS),
    Case(SCALED, "float32", (4, 2**26), view=".T"),
    Case(
        in_place(
            arithmetic("multiply", "off 4 bytes, * scalar", lambda a: (off_by_a_float(a), 1.0))
        ),
        "float32",
        VECTORS,
    ),
    Case(SCALED, "float32", (8192, 8192, 4), view="[1:-1,1:-1]"),
    Case(COUNT, "uint32", (2**14, 2**14), view="[1:-1,1:-1]"),
    Case(intrinsic("umulhi", "by a row", lambda a: (a, a[0])), "uint32", (2**14, 2**14)),
    Case(intrinsic("brev"), "uint32", (2**14, 2**14), view=".T"),
    Case(intrinsic("fns", "with numbers", lambda a: (a, 0, 5)), "uint32", 2**28),
    # The host's time.
    Case(COUNT, "uint32", 1000, LIKE_A_UFUNC),
    Case(intrinsic("brev"), "uint32", 1000, LIKE_A_UFUNC),
    Case(intrinsic("umulhi"), "uint32", (2, 1000), LIKE_A_UFUNC),
    Case(intrinsic("usad"), "uint32", (3, 1000), LIKE_A_UFUNC),
    Case(ROTATED, "uint32", (2, 1000), LIKE_A_UFUNC),
    *(Case(operation, "float32", (250, 4), LIKE_A_UFUNC) for operation in (SCALED, WEIGHTED)),
    Case(in_place(UNCHANGED), "float32", (250, 4), LIKE_A_UFUNC),
    Case(SUM, "float32", (2, 250, 4), LIKE_A_UFUNC),
    Case(intrinsic("umulhi", "by a row", lambda a: (a, a[0])), "uint32", (25, 40), LIKE_A_UFUNC),
    Case(SCALED, "float32", (12, 27, 4), LIKE_A_UFUNC, view="[1:-1,1:-1]"),
]

OPERAND_BYTES = 2**29
SWEEP = [
    Case(
        intrinsic(name),
        prototype.first.name,
        (count, OPERAND_BYTES // prototype.first.itemsize)[count == 1 :],
        AT_FLOOR,
        sweep=f"intrinsics of {count} operand{'s' * (count > 1)}",
    )
    for count in (1, 2, 3)
    for name, (prototype, *_) in prototypes().items()
    if len(prototype.parameters) == count and hasattr(intrinsics, name)
]


@contest(CASES + SWEEP)
def test_elementwise(benchmark, case, contender):
    measure(benchmark, case, contender)
