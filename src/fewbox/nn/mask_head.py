"""Which of the points in and around a box belong to its object."""

import torch
from torch import Tensor, nn

from fewbox import ops
from fewbox.nn.targets import in_box_frame

MARGIN = 0.08  # by which a box is grown, at the model's scale, to take in the points that it missed
DESCRIPTION_WIDTH, WIDTH = 16, 48


class MaskHead(nn.Module):
    def __init__(self, seed_width: int) -> None:
        super().__init__()
        self.describe = nn.Linear(seed_width, DESCRIPTION_WIDTH)
        self.decide = nn.Sequential(
            nn.Linear(DESCRIPTION_WIDTH + 17, WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, 1),
        )

    def forward(
        self, points: Tensor, boxes: Tensor, seeds: Tensor, votes: Tensor, features: Tensor
    ) -> Tensor:
        """(1, n) logits for (1, n, 3) points, each paired with one of (1, n, 7) boxes.

        The (1, S, ...) seeds near a point say what it lies on, and where that thing's centre is.
        """
        indices, weights = ops.three_nearest(points, seeds)
        described = ops.interpolate(self.describe(features.float()), indices, weights)
        seed, vote = (ops.gather(part.detach(), indices) for part in (seeds, votes))  # (1, n, 3, 3)
        half = boxes[..., 3:6] / 2
        local = in_box_frame(points, boxes)
        vote_errors = (vote - boxes[..., None, :3]).norm(dim=-1) / half.norm(dim=-1, keepdim=True)
        # How far inside the sides, the top and the bottom, on a scale that is finest at the faces.
        depths = torch.cat([half[..., :2] - local[..., :2].abs(), half[..., 2:] - local[..., 2:]], -1)
        depths = (25 * torch.cat([depths, half[..., 2:] + local[..., 2:]], -1)).asinh()
        rises = 8 * (seed[..., 2] - points[..., 2:])
        parts = (
            described,
            depths,
            vote_errors.clamp(max=2),
            weights,
            rises,
            half.log(),
            local[..., 2:] / half[..., 2:],
        )
        return self.decide(torch.cat(parts, -1))[..., 0]
