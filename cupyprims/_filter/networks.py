"""Sorting networks that find one rank in each of a few overlapping windows (Adams 2021; Sugy 2025).

The **core** of a tile of outputs is the pixels that all their windows hold. It is sorted once, and
the ranks that cannot be any window's answer are dropped. Then the tile is halved. Each half merges
in the pixels that its own core gains, and drops more, until one output and one pixel are left.
"""

import functools
import itertools
import operator
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from cupyprims._core.layout import Shape

Point: TypeAlias = tuple[int, ...]
Pixels: TypeAlias = frozenset[Point]
Run: TypeAlias = tuple[int, ...]  # nodes, whose values ascend
#: For each halving so far: its axis, and where the core's bounding box lay along that axis before.
Halvings: TypeAlias = tuple[tuple[int, range], ...]


class Node(NamedTuple):
    operation: str  # "read", "min" or "max"
    operands: tuple[int, ...]  # a pixel's coordinates, or two earlier nodes


class Network(NamedTuple):
    nodes: dict[int, Node]  # each after its operands
    outputs: dict[Point, int]


@functools.lru_cache(maxsize=16)
def network_for(footprint: Pixels, rank: int, tile: Shape) -> Network:
    builder = _Builder(footprint, rank)
    builder.select(tuple(map(range, tile)), frozenset(), (), 0, ())
    nodes, needed = list(builder.numbers), set(builder.outputs.values())
    for number in reversed(range(len(nodes))):
        if number in needed and nodes[number].operation != "read":
            needed.update(nodes[number].operands)
    return Network({number: nodes[number] for number in sorted(needed)}, builder.outputs)


class _Builder:
    """Equal nodes get one number, so whatever two outputs compute alike, they share."""

    def __init__(self, footprint: Pixels, rank: int) -> None:
        self.footprint, self.rank = footprint, rank
        self.sizes = [max(coordinates) + 1 for coordinates in zip(*footprint, strict=True)]
        self.numbers: dict[Node, int] = {}
        self.outputs: dict[Point, int] = {}
        self._sorted: dict[Pixels, Run] = {}
        self._window = functools.cache(self._window_at)

    def select(
        self, tile: tuple[range, ...], seen: Pixels, kept: Run, dropped: int, halvings: Halvings
    ) -> None:
        """``kept`` is what is left of the pixels ``seen``, above the ``dropped`` least of them."""
        outputs = list(itertools.product(*tile))
        core = frozenset.intersection(*map(self._window, outputs))
        kept = self._merge(kept, self._sort(core - seen, halvings))
        first = max(self.rank - dropped - (len(self.footprint) - len(core)), 0)
        kept, dropped = kept[first : self.rank - dropped + 1], dropped + first
        if len(outputs) == 1:
            self.outputs[outputs[0]] = kept[0]
            return
        axis = max(reversed(range(len(tile))), key=lambda axis: len(tile[axis]))
        whole, middle = tile[axis], len(tile[axis]) // 2
        halvings += ((axis, range(whole[-1], whole[0] + self.sizes[axis])),)
        for half in whole[:middle], whole[middle:]:
            self.select((*tile[:axis], half, *tile[axis + 1 :]), core, kept, dropped, halvings)

    def _window_at(self, output: Point) -> Pixels:
        return frozenset(tuple(map(operator.add, output, pixel)) for pixel in self.footprint)

    def _sort(self, pixels: Pixels, halvings: Halvings) -> Run:
        """Cuts the pixels where the cores had their edges. Other tiles then need the same parts."""
        if len(pixels) < 2:
            return tuple(self._node("read", pixel) for pixel in pixels)
        if pixels not in self._sorted:
            if halvings:
                axis, bounds = halvings[-1]
            else:
                coordinates = list(zip(*pixels, strict=True))
                axis = max(i for i, values in enumerate(coordinates) if len(set(values)) > 1)
                bounds = range(0)
            inner = frozenset(pixel for pixel in pixels if pixel[axis] in bounds)
            along = operator.itemgetter(axis)
            planes = itertools.groupby(sorted(pixels - inner, key=along), along)
            outer = [self._sort(frozenset(plane), halvings[:-1]) for _, plane in planes]
            self._sorted[pixels] = self._merge(
                self._sort(inner, halvings[:-1]), self._merge_all(outer)
            )
        return self._sorted[pixels]

    def _merge_all(self, runs: list[Run]) -> Run:
        if len(runs) < 2:
            return runs[0] if runs else ()
        middle = len(runs) // 2
        return self._merge(self._merge_all(runs[:middle]), self._merge_all(runs[middle:]))

    def _merge(self, a: Run, b: Run) -> Run:
        """Batcher's odd-even merge."""
        a, b = a[: self.rank + 1], b[: self.rank + 1]  # no later one can be an answer
        if not (a and b):
            return a or b
        if len(a) == len(b) == 1:
            return self._exchange(a + b)
        first, *evens = self._merge(a[::2], b[::2])
        merged = [first]
        for pair in itertools.zip_longest(evens, self._merge(a[1::2], b[1::2])):
            nodes = [node for node in pair if node is not None]
            merged += self._exchange(nodes) if len(nodes) == 2 else nodes
        return tuple(merged)

    def _exchange(self, pair: Iterable[int]) -> Run:
        operands = tuple(sorted(pair))
        return self._node("min", operands), self._node("max", operands)

    def _node(self, operation: str, operands: tuple[int, ...]) -> int:
        return self.numbers.setdefault(Node(operation, operands), len(self.numbers))


def listing(network: Network, pitches: Shape, strides: Shape, vector: int, share: float) -> str:
    """Spells ``NETWORK`` for cuda/filter/network.cu.

    It reads at ``pitches`` and writes at ``strides``. Where both results of an exchange are needed,
    it gets that ``share`` of the maxima by arithmetic.
    """
    vectors: dict[int, list[int]] = {}
    for output, number in sorted(network.outputs.items()):
        slot = sum(map(operator.mul, output, strides))
        vectors.setdefault(slot - slot % vector, []).append(number)
    writes: dict[int, str] = {}  # by the node that completes them
    for slot, numbers in vectors.items():
        write = f" WRITE({slot},{','.join(f'v{number}' for number in numbers)})"
        writes[max(numbers)] = writes.get(max(numbers), "") + write

    steps, owed = [], 0.0  # the minimum of an exchange is the node just before its maximum
    for number, (operation, operands) in network.nodes.items():
        if operation == "read":
            operands = (sum(map(operator.mul, operands, pitches)),)
        elif operation == "max" and number - 1 in network.nodes and (owed := owed + share) >= 1:
            operation, operands, owed = "other", (*operands, number - 1), owed - 1
        listed = ",".join(map(str, (number, *operands)))
        steps.append(f"{operation.upper()}({listed}){writes.get(number, '')}")
    return " ".join(steps)
