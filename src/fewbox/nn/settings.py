"""The choices that make up a network. A model file stores them."""

from dataclasses import dataclass, fields
from typing import Literal, get_args, get_origin

from fewbox.errors import FewboxError

# Where a refiner's prototypes come from: averaged features, gradient descent, or an autoencoder's latents.
Refiner = Literal["none", "proto", "learned", "ae", "vae"]

LARGEST_COUNT = 4096  # of prototypes, ways or shots: a damaged file must not ask for all memory


@dataclass(frozen=True)
class NetworkSettings:
    backbone: Literal["compact", "pointnet2"] = "compact"
    seed_refiner: Refiner = "proto"
    proposal_refiner: Refiner = "proto"
    bank_size: int = 120  # geometric prototypes
    bank_momentum: float = 0.999
    # How seeds move the geometric prototypes. "capped" is the rule of the released Prototypical VoteNet.
    assignment: Literal["hard", "soft", "capped"] = "hard"
    # "published" is VoteNet's voting and head, with its size priors and heading bins.
    head: Literal["prior-free", "published"] = "prior-free"
    oriented: bool = True  # false: every box has yaw 0, as in ScanNet
    attention: Literal["residual", "released"] = "residual"  # the released block adds dropout and a norm
    # "linear" is the released code's. It brings the released episodes and their tokens with it.
    classifier: Literal["prototype", "linear"] = "prototype"
    ways: int = 4  # classes in one of those episodes
    shots: int = 5  # support boxes for each
    # The input is this many random points of the whole scan, as published. None: it is voxel-sampled.
    points: int | None = None
    # For the comparison methods alone: what makes the proposals, and what is added for novel classes.
    detector: Literal["votenet", "groupfree", "3detr"] = "votenet"
    adaptation: Literal["none", "cosine", "branches", "reweighted", "guided", "decoupled", "split"] = "none"

    @property
    def is_comparison(self) -> bool:
        return (self.detector, self.adaptation) != ("votenet", "none")

    @property
    def by_voxels(self) -> bool:
        """Whether it takes any number of points, like the bundled model. The papers' take a fixed number."""
        parts = self.backbone, self.classifier, self.oriented, self.points
        return parts == ("compact", "prototype", True, None)

    @property
    def is_research(self) -> bool:
        """Whether any of its parts is in `fewbox.research`."""
        learned = "learned" in (self.seed_refiner, self.proposal_refiner)
        return learned or not self.by_voxels or (self.assignment, self.attention) != ("hard", "residual")

    def __post_init__(self) -> None:
        for field in fields(self):
            value, choices = getattr(self, field.name), get_args(field.type)
            if get_origin(field.type) is Literal and value not in choices:
                raise FewboxError(f"{field.name} is one of {', '.join(choices)}, not {value!r}")
            if field.type is int and not (isinstance(value, int) and 1 <= value <= LARGEST_COUNT):
                raise FewboxError(f"{field.name} is a whole number from 1 to {LARGEST_COUNT}, not {value!r}")
        if self.points is not None and not (isinstance(self.points, int) and 2048 <= self.points <= 10**6):
            raise FewboxError(f"points is a whole number from 2048 to 1000000, not {self.points!r}")
        if not 0 <= self.bank_momentum <= 1:
            raise FewboxError(f"bank_momentum is from 0 to 1, not {self.bank_momentum!r}")
        if self.head == "published" and self.classifier != "linear":
            raise FewboxError("the published head has a linear classifier")
        if self.detector != "votenet" and self.head == "published":
            raise FewboxError(f"the published head is VoteNet's, not {self.detector}'s")
        if self.is_comparison and (self.classifier != "linear" or self.proposal_refiner == "proto"):
            raise FewboxError("this comparison method takes neither classifier=prototype nor proposals=proto")
