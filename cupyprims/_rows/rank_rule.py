"""How places in a sorted row become ranks; see cuda/common/rank_rule.cuh."""

from typing import Literal, NamedTuple, TypeAlias, get_args

from cupyprims._core.plans import Struct

RankMethod: TypeAlias = Literal["average", "min", "max", "dense", "ordinal"]
RANK_METHODS = get_args(RankMethod)


class RankRule(NamedTuple):
    method: RankMethod = "dense"
    first_rank: int = 0
    are_floats: bool = False  # only then can a NaN have the rank NaN
    propagates_nans: bool = False

    @property
    def struct(self) -> Struct:
        return dict(self._asdict(), method=RANK_METHODS.index(self.method))
