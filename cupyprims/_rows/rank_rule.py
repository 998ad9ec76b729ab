"""How places in a sorted row become ranks; see cuda/common/rank_rule.cuh."""

from typing import Literal, NamedTuple, TypeAlias, get_args

from cupyprims._core.plans import Struct

RankMethod: TypeAlias = Literal["average", "min", "max", "dense", "ordinal"]
RANK_METHODS = get_args(RankMethod)


class RankRule(NamedTuple):
    """By default, that of `unique`'s inverse."""

    method: RankMethod = "dense"
    are_floats: bool = False
    propagates_nans: bool = False

    @property
    def struct(self) -> Struct:
        return dict(self._asdict(), method=RANK_METHODS.index(self.method))
