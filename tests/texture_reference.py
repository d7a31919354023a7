"""Sampling on the host, by the formulas of the Vulkan specification's chapter on image operations."""

import itertools
import math
import operator

import numpy as np

AXES = {"1d": 1, "2d": 2, "3d": 3, "cube": 2, "1darray": 1, "2darray": 2, "2dmsaa": 2, "2darraymsaa": 2}
BORDERS = {"transparent": [0, 0, 0, 0], "black": [0, 0, 0, 1], "white": [1, 1, 1, 1]}


class Texture:
    """Each level is an array of [slice or z, y, x, channel]."""

    def __init__(self, dim, size, levels, random):
        self.dim, self.size, self.axes = dim, size, AXES[dim]
        whole = [size[0], 1, size[1]] if dim == "1darray" else [*size, 1, 1][:3]
        shapes = [[max(extent >> level, 1) if axis < self.axes else extent for axis, extent in enumerate(whole)]
                  for level in range(levels)]
        self.levels = [random.integers(-32, 32, (*shape[::-1], 4)).astype(np.float32) / 4 for shape in shapes]

    def texels(self):
        return np.concatenate([level.ravel() for level in self.levels])

    def extents(self, level):
        return self.levels[level].shape[2::-1]

    def lod(self, across, down):
        longest = max(math.hypot(*np.multiply(step, self.extents(0)[:self.axes])) for step in (across, down))
        return math.log2(longest) if longest else -math.inf

    def texel(self, sampler, level, indices, layer, reference):
        place = [0, 0, layer]
        for axis, index in enumerate(indices):
            size, mode = self.extents(level)[axis], "clamp" if self.dim == "cube" else sampler["address"]
            if mode == "mirror":
                index = size - 1 - mirror(index % (2 * size) - size)
            index = {"repeat": index % size, "mirror_clamp": min(mirror(index), size - 1),
                     "clamp": min(max(index, 0), size - 1)}.get(mode, index)
            place[axis] = index if 0 <= index < size else None
        colour = np.float64(BORDERS[sampler["border"]] if None in place else self.levels[level][tuple(place[::-1])])
        if reference is None:
            return colour
        return np.full(4, float(getattr(operator, sampler["compare"])(reference, colour[0])))

    def corners(self, level, position, offset, linear):
        """For each axis, the texels with their weights."""
        for axis in range(self.axes):
            at = position[axis] * self.extents(level)[axis] + offset[axis] - (0.5 if linear else 0)
            first = math.floor(at)
            yield [(first, 1 - (at - first)), (first + 1, at - first)] if linear else [(first, 1)]

    def sample(self, sampler, position, layer, lod, offset, reference):
        linear = sampler["filter" if lod <= 0 else "min_filter"] == "linear"
        lod = min(max(lod, 0), len(self.levels) - 1)
        if sampler["mip_filter"] == "point":
            lod = math.floor(lod + 0.5)
        colour = np.zeros(4)
        for level in {math.floor(lod), math.ceil(lod)}:
            for corner in itertools.product(*self.corners(level, position, offset, linear)):
                indices, weights = zip(*corner)
                texel = self.texel(sampler, level, indices, layer, reference)
                colour += (1 - abs(lod - level)) * math.prod(weights) * texel
        return colour

    def gather(self, sampler, position, layer, offset, reference, channel):
        (left, _), (top, _) = (pair[0] for pair in self.corners(0, position, offset, True))
        order = [(left, top + 1), (left + 1, top + 1), (left + 1, top), (left, top)]
        return [self.texel(sampler, 0, indices, layer, reference)[channel] for indices in order]


def mirror(index):
    return index if index >= 0 else -1 - index
