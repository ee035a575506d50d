"""What makes a box worth keeping."""

DEFAULT_MIN_SCORE = 0.55  # for a person to read; docs/model-card.md says how many such boxes are right
AP_MIN_SCORE = 0.01  # average precision needs the unlikely boxes too
FEWEST_POINTS = 5  # in a box that is to be learned from
