"""The papers differ only in these two modules: none in VoteNet, PVM and PHM, or GP-VAE and CP-VAE."""

from fewbox.nn.attention import CrossAttention
from fewbox.nn.class_prototypes import ProposalRefiner, PrototypeHeadModule
from fewbox.nn.class_vae import EmbeddingVae
from fewbox.nn.geometric_prototypes import GeometricPrototypes
from fewbox.nn.geometric_vae import GeometricVae
from fewbox.nn.refining import SeedRefiner
from fewbox.nn.settings import NetworkSettings


def seed_refiner(settings: NetworkSettings, width: int) -> SeedRefiner:
    kind, count, momentum = settings.seed_refiner, settings.bank_size, settings.bank_momentum
    if kind == "proto":
        return GeometricPrototypes(CrossAttention(width, width), count, width, momentum)
    return SeedRefiner() if kind == "none" else GeometricVae(count, width, momentum, kind == "vae")


def proposal_refiner(settings: NetworkSettings, width: int) -> ProposalRefiner:
    kind = settings.proposal_refiner
    if kind == "proto":
        return PrototypeHeadModule(width)
    return ProposalRefiner() if kind == "none" else EmbeddingVae(width, kind == "vae")
