"""The class targets of the fine-tune, for the user's examples, rejected boxes and simulated objects."""

from typing import Any

from torch.nn.functional import normalize

from fewbox.model.submodel import Submodel
from fewbox.nn.targets import ANY_CLASS, NOT_CLASS
from fewbox.simulate import NAMED_KINDS, VAGUE_KINDS, SimulationSettings, kind_names
from fewbox.teaching.plan import ClassGroup
from fewbox.teaching.prototypes import can_take_prototypes
from fewbox.teaching.recipe import Recipe
from fewbox.teaching.roles import RoleLabel


def class_numbering(
    submodel: Submodel, parent: Submodel, group: ClassGroup, recipe: Recipe
) -> dict[Any, int]:
    """Labels to `Targets.classes`. A simulated kind with no prototype here goes by similarity."""
    rows = {name: row for row, name in enumerate(submodel.classes)}
    kinds = dict.fromkeys((*kind_names(SimulationSettings(setting="outdoors")), *VAGUE_KINDS), ANY_CLASS)
    if can_take_prototypes(parent):
        old, new = (normalize(one.network.classifier.bank.prototypes.cpu()) for one in (parent, submodel))
        cosines, nearest = (old @ new[: len(group.classes)].T).max(1)
        for kind, cosine, row in zip(parent.classes, cosines.tolist(), nearest.tolist(), strict=False):
            kinds[kind] = row if cosine >= recipe.relabel_cosine else ANY_CLASS
    # A user's "drum" need not be the simulator's, unless it is a class that the base reports.
    namesakes = set(group.classes) - (set(group.known) & set(NAMED_KINDS))
    kinds |= {kind: rows[kind] for kind in kinds if kind in rows and kind not in namesakes}
    numbers: dict[Any, int] = {RoleLabel(kind, "simulated"): row for kind, row in kinds.items()}
    for name in group.classes:
        numbers |= {name: rows[name], RoleLabel(name, "rejected"): NOT_CLASS - rows[name]}
    return numbers
