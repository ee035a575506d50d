"""Thresholds and defaults that several layers share."""

from fewbox.errors import FewboxError

DEFAULT_MIN_SCORE = 0.55  # for a person to read; docs/model-card.md says how many such boxes are right
AP_MIN_SCORE = 0.01  # average precision needs the unlikely boxes too
FEWEST_POINTS = 5  # in a box that is to be learned from
FRAME_TIME = 0.1  # seconds between frames whose time stamps do not say


def check_min_score(min_score: float) -> None:
    if not 0 <= min_score <= 1:
        raise FewboxError(f"the least score must lie between 0 and 1, not {min_score}")
