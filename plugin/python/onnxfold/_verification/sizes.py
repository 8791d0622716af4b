"""Sizes to try for the dynamic dims.

A profile says roughly how large each dim is in one run. A model seldom declares all that it requires, such
as a mask as long as the cache and the new tokens together, so a recipe adjusts the profile. Recipes are
tried until the original accepts one.
"""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from .constraints import Constraints
from .inputs import Input, Sizes

_MOST_ELEMENTS = 1 << 26
_MOST_DIMS_TO_COMBINE = 6
_LARGEST_BOUND_TO_TRY = 256
_CACHE_WORDS = ("past", "cache")


@dataclass(frozen=True)
class Recipe:
    multiple: int = 1
    """Of every dim that is not a batch."""
    follows: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Dims that are the sum of one or two others."""
    fixed: Sizes = field(default_factory=dict)


@dataclass(frozen=True)
class Profile:
    ranks: Sizes
    """Each dim takes the size of this rank among those allowed. Without constraints that is the rank itself."""
    fixed: Sizes = field(default_factory=dict)


class SizePlanner:
    def __init__(self, inputs: Sequence[Input], constraints: Constraints) -> None:
        self._inputs = inputs
        self._constraints = constraints
        self._places: dict[str, list[tuple[Input, int]]] = {}
        for each in inputs:
            for axis, dim in enumerate(each.shape):
                if isinstance(dim, str):
                    self._places.setdefault(dim, []).append((each, axis))
        self._batches = [dim for dim, places in self._places.items() if any(axis == 0 for _, axis in places)]
        self._extents = [dim for dim in self._places if dim not in self._batches]
        self._dims = self._batches + self._extents

    def profiles(self, least: int) -> list[Profile]:
        def spread(batches: Sequence[int], extents: Sequence[int]) -> Sizes:
            groups = ((self._batches, batches), (self._extents, extents))
            return {dim: ranks[i % len(ranks)] for dims, ranks in groups for i, dim in enumerate(dims)}

        primes = spread((2, 3, 5), (7, 11, 5, 13))
        if not self._dims:
            return [Profile({})] * max(least, 3)
        profiles = [Profile(primes), Profile(spread((1,), (1,))), Profile(spread((4,), (4,)))]
        profiles += [
            Profile(spread((3, 7, 2), (17, 3, 23, 2))),
            Profile(spread((1, 2) if self._extents else (8,), (32, 64, 8))),
        ]
        # Kernels tend to crash on empty tensors that no model expects, so 0 is not tried on every dim.
        if empty := {
            dim: 0 for dim in self._dims if self._is_cache(dim) or self._constraints.starts_at_zero(dim)
        }:
            profiles.append(Profile(primes, empty))
        if largest := self._constraints.small_upper_bounds(_LARGEST_BOUND_TO_TRY):
            profiles.append(Profile(primes, largest))
        rng = random.Random(0)
        while len(profiles) < least:
            profiles.append(Profile({dim: rng.randint(1, 12) for dim in self._dims}))
        return profiles

    def _is_cache(self, dim: str) -> bool:
        return all(any(word in each.name.lower() for word in _CACHE_WORDS) for each, _ in self._places[dim])

    def _equal(self, dims: Sequence[str]) -> dict[str, tuple[str, ...]]:
        return dict.fromkeys(dims[1:], tuple(dims[:1]))

    def recipes(self) -> Iterator[Recipe]:
        """The likeliest first."""
        few = self._dims if len(self._dims) <= _MOST_DIMS_TO_COMBINE else []
        sums = [
            (total, parts)
            for total in few
            for parts in combinations([dim for dim in reversed(few) if dim != total], 2)
        ]
        for total, parts in sums:
            only_on_masks = all(each.is_mask for each, _ in self._places[total])
            if only_on_masks and sum(map(self._is_cache, parts)) == 1 and set(parts) <= set(self._extents):
                yield Recipe(follows={total: parts})
        yield Recipe()

        alike: dict[object, list[str]] = {}
        for dim, ((each, axis), *_) in self._places.items():
            alike.setdefault((len(each.shape), axis) if axis else 0, []).append(dim)
        by_axis = {dim: leader for dims in alike.values() for dim, leader in self._equal(dims).items()}
        colours = {
            dim: 3
            for dim in self._extents
            if (len(self._places[dim][0][0].shape), self._places[dim][0][1]) == (4, 1)
        }
        for follows in ({}, by_axis, self._equal(self._dims)):
            for fixed in ({}, colours):
                yield from (Recipe(multiple, follows, fixed) for multiple in (1, 32, 64, 14))
        yield from (Recipe(follows={total: parts}) for total, parts in sums)
        for size in (224, 512, 256):
            yield Recipe(follows=by_axis, fixed=dict.fromkeys(self._extents, size) | colours)
            for dim in few:
                yield Recipe(follows=self._equal([other for other in few if other != dim]), fixed={dim: size})

    def sizes(self, profile: Profile, recipe: Recipe) -> Sizes | None:
        """None if the two allow no sizes within the constraints."""
        sizes = {}
        for dim, rank in profile.ranks.items():
            if recipe.multiple > 1 and dim in self._extents:
                sizes[dim] = self._constraints.allowed_size(dim, (rank - 1) % 5 + 1, recipe.multiple)
            else:
                sizes[dim] = self._constraints.allowed_size(dim, rank, 1)
        sizes |= {**profile.fixed, **recipe.fixed}
        sizes |= {dim: sum(sizes[part] for part in parts) for dim, parts in recipe.follows.items()}
        repaired = self._constraints.repair(sizes)
        if repaired is None:
            return None
        dynamic = [each for each in self._inputs if not all(isinstance(dim, int) for dim in each.shape)]
        return (
            repaired
            if sum(math.prod(each.shape_at(repaired)) for each in dynamic) <= _MOST_ELEMENTS
            else None
        )
