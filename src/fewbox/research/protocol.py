"""How long, how fast and on what input a method trains: the part that all methods of a table share."""

from dataclasses import dataclass, replace
from typing import Literal

from fewbox.nn.settings import NetworkSettings

SIMULATED_POINTS = 8192


@dataclass(frozen=True)
class Protocol:
    epochs: int  # of the first stage, where no budget is given
    batch: int
    rate: float
    optimiser: Literal["adamw", "muon"] = "adamw"
    drops: tuple[float, ...] = ()  # shares of a stage after which the rate falls tenfold; none: a ramp down
    copies: int = 1  # of each scene that holds a shot, in an epoch
    second_stage: float = 0.0  # the largest share of the budget that goes to the support scenes alone
    second_epochs: int = 25
    second_batch: int = 2
    second_rate: float = 8e-4
    kl: float = 1.0  # factors on P-VAE's losses
    chamfer: float = 1.0


def find_protocol(source: str, backbone: str, shots: int, split: str = "") -> Protocol:
    """For data from `source`: scannet, sunrgbd, sim, or a user's folder."""
    copies = 5 if shots == 1 else 2
    if source == "sim":
        protocol = Protocol(16, 16, 3e-3, copies=50 // shots, second_stage=0.05, second_batch=16)
        tuned = replace(protocol, rate=1e-2, optimiser="muon", chamfer=10.0)  # on validation frames
        return tuned if backbone == "compact" else protocol
    if source == "folder":
        return Protocol(32, 8, 3e-3, drops=(2 / 3, 8 / 9) if backbone == "pointnet2" else (), copies=copies)
    if backbone == "compact":
        return Protocol(160, 16, 3e-3, copies=copies, second_stage=0.1 * (source == "scannet"))
    if source == "sunrgbd":
        return Protocol(180, 16, 1e-3, drops=(24 / 36, 32 / 36))
    # The released run takes the weights after 32 of its 36 epochs, each of which shows the scans five times.
    second_batch = 8 if (split, shots) == ("fs-scannet-1", 1) else 2
    rate = 8e-3 if shots == 1 else 6e-3
    return Protocol(
        160, 16, rate, drops=(24 / 32,), copies=copies, second_stage=0.1, second_batch=second_batch
    )


def plain_settings(source: str, backbone: str, released: bool, ways: int, shots: int) -> NetworkSettings:
    """VoteNet on this backbone. `released` takes the released code's classifier, attention and bank."""
    published = backbone == "pointnet2"
    points = {"scannet": 40_000, "sim": SIMULATED_POINTS}.get(source, 20_000)
    return NetworkSettings(
        backbone,  # type: ignore[arg-type]
        seed_refiner="none",
        proposal_refiner="none",
        assignment="capped" if released else "hard",
        head="published" if published else "prior-free",
        oriented=source != "scannet",
        attention="released" if released else "residual",
        classifier="linear" if released else "prototype",
        ways=ways,
        shots=shots,
        points=points if published else None,
    )
