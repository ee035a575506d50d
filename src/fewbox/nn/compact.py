"""The compact backbone: layers run per point, and neighbours meet only in a gather-max."""

from torch import Tensor, nn

from fewbox import ops
from fewbox.nn.layers import Dense, Pool, mlp
from fewbox.nn.neighbourhoods import INPUTS, REACHES, Neighbourhoods, Reach

STEM_WIDTH = 32
WIDTHS = (64, 144, 224)  # of the levels, from the seeds up


class Block(nn.Module):
    """A residual step that mixes each point with its neighbours."""

    def __init__(self, width: int, radius: float, deep: bool) -> None:
        super().__init__()
        self.pool = Pool(width, width, radius)
        self.mix = nn.Sequential(*([Dense(width, width)] if deep else []), Dense(width, width, relu=False))

    def forward(self, features: Tensor, points: Tensor, neighbours: Tensor) -> Tensor:
        return (features + self.mix(self.pool(features, points, points, neighbours))).relu_()


class Down(nn.Module):
    def __init__(self, inputs: int, width: int, reach: Reach, deep: bool) -> None:
        super().__init__()
        self.pool = Pool(inputs, width, reach.down_radius)
        self.mix = Dense(width, width)
        self.blocks = nn.ModuleList(Block(width, reach.radius, deep) for _ in range(2))

    def forward(self, features: Tensor, fine: Tensor, points: Tensor, down: Tensor, within: Tensor) -> Tensor:
        features = self.mix(self.pool(features, fine, points, down))
        for block in self.blocks:
            features = block(features, points, within)
        return features


class Up(nn.Module):
    def __init__(self, coarse_width: int, skip_width: int, width: int, reach: Reach, deep: bool) -> None:
        super().__init__()
        self.coarse = Dense(coarse_width, width, relu=False)
        self.skip = Dense(skip_width, width, relu=False)
        self.block = Block(width, reach.radius, deep)

    def forward(
        self, coarse: Tensor, skip: Tensor, points: Tensor, up: tuple[Tensor, Tensor], within: Tensor
    ) -> Tensor:
        features = (ops.interpolate(self.coarse(coarse), *up) + self.skip(skip)).relu_()
        return self.block(features, points, within)


class CompactBackbone(nn.Module):
    width = 96

    def __init__(self) -> None:
        super().__init__()
        fine, middle, coarse = WIDTHS
        self.stem = mlp(INPUTS, STEM_WIDTH, STEM_WIDTH)
        # Depth goes where points are few and so layers are cheap.
        steps = zip((STEM_WIDTH, *WIDTHS), WIDTHS, REACHES, (False, True, True), strict=False)
        self.down = nn.ModuleList(Down(*step) for step in steps)
        self.up = nn.ModuleList(
            [Up(middle, fine, self.width, REACHES[0], False), Up(coarse, middle, middle, REACHES[1], True)]
        )

    def forward(self, near: Neighbourhoods) -> tuple[Tensor, Tensor]:
        """The seeds: their (B, S) indices among the input points, and their (B, S, width) features."""
        levels, within = near.levels, [table.long() for table in near.within]
        features, skips = self.stem(near.inputs), []
        for level, down in enumerate(self.down):
            features = down(features, levels[level], levels[level + 1], near.down[level], within[level])
            skips.append(features)
        for level in reversed(range(len(self.up))):
            blend = near.up[level], near.up_weights[level]
            features = self.up[level](features, skips[level], levels[level + 1], blend, within[level])
        return near.seeds, features
