"""The least scores of boxes worth keeping."""

DEFAULT_MIN_SCORE = 0.55  # for a person to read; docs/model-card.md says how many such boxes are right
AP_MIN_SCORE = 0.01  # average precision needs the unlikely boxes too
