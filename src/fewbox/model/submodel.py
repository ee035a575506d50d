"""A model is a sequence of submodels: the base, and one for each group of classes taught since."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from fewbox.geometry.ground import Band
from fewbox.model.appearance import Appearance
from fewbox.model.class_shape import ClassShape
from fewbox.model.rejections import Rejection
from fewbox.nn.layers import fold_norms
from fewbox.nn.network import Network

INDOORS, OUTDOORS = "indoors", "outdoors"


@dataclass(frozen=True, eq=False)
class Submodel:
    """A network and how to use it. Nothing changes it once made, so later teaching cannot spoil it."""

    network: Network
    classes: tuple[str, ...]  # all that the network tells apart
    shown: tuple[str, ...]  # those that it reports; the rest are there to be told from them
    scale: float = 1.0  # scans are enlarged by this, so that its objects are the size of furniture
    extent: str = "whole"  # one of box_head.EXTENTS
    band: Band = field(default_factory=Band)  # the heights above the ground that it looks at
    shapes: dict[str, ClassShape] = field(default_factory=dict)  # of the classes that were taught
    appearances: dict[str, Appearance] = field(default_factory=dict)  # of those where it is of use
    offsets: dict[str, float] = field(default_factory=dict)  # logits that calibrate each class's scores
    rejections: tuple[Rejection, ...] = ()
    pretrained: str | None = None  # INDOORS or OUTDOORS for a base, whose classes are the simulator's
    taught_on: tuple[tuple[float, float], ...] = ()  # each scan's unit and point spacing, in metres

    @property
    def negative_count(self) -> int:
        """The prototypes of rejected objects. They follow those of `classes`, and have no names."""
        priors = self.network.state_dict().get("classifier.log_priors", self.classes)
        return max(0, len(priors) - len(self.classes))

    @cached_property
    def folded(self) -> Network:
        return fold_norms(self.network).requires_grad_(False)


def base_for(submodels: Sequence[Submodel], place: str) -> int:
    """The number of the submodel that new classes of that place start from."""
    return next((number for number, submodel in enumerate(submodels) if submodel.pretrained == place), 0)
