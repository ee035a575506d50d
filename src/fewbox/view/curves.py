"""Precision-recall curves."""

from pathlib import Path

import numpy as np

from fewbox.common.thresholds import DEFAULT_MIN_SCORE
from fewbox.metrics import Scores
from fewbox.view.picture import new_figure, save_figure, write
from fewbox.view.style import BACKGROUND, FAINT_INK, INK, Palette, hex_color

_WIDTH, _HEIGHT = 1200, 440
_LEGEND_ROWS = 18


def save_curves(path: Path, scores: Scores, palette: Palette) -> None:
    """A PNG with a panel for each IoU threshold. A dot marks the score where `detect` cuts off."""
    figure, faint = new_figure(_WIDTH, _HEIGHT), hex_color(FAINT_INK)
    for place, (threshold, curves) in enumerate(scores.curves.items()):
        panel = figure.add_axes((0.055 + 0.375 * place, 0.13, 0.31, 0.76), facecolor=hex_color(BACKGROUND))
        panel.set(xlim=(0, 1.02), ylim=(0, 1.02))
        panel.set_xlabel("Recall", color=faint, size=14)
        panel.set_ylabel("Precision", color=faint, size=14)
        panel.set_title(f"IoU {threshold}: mean AP {scores.ap(threshold):.1f}", color=hex_color(INK), size=16)
        panel.tick_params(colors=faint, labelsize=12)
        panel.spines[:].set_visible(False)
        panel.grid(color=faint, alpha=0.2)
        for name, curve in curves.items():
            color = hex_color(palette[name])
            recall, precision = (
                np.r_[curve.recall[:1] * 0, curve.recall],
                np.r_[curve.precision[:1], curve.precision],
            )
            panel.plot(recall, precision, color=color, linewidth=2)
            if reported := int((curve.scores >= DEFAULT_MIN_SCORE).sum()):
                panel.plot(recall[reported], precision[reported], "o", color=color, markersize=9)
    legend = [(f"● at score {DEFAULT_MIN_SCORE}", FAINT_INK)]
    legend += [(f"■ {name}", palette[name]) for name in scores.classes[:_LEGEND_ROWS]]
    legend += [("…", FAINT_INK)] * (len(scores.classes) > _LEGEND_ROWS)
    for row, (text, ink) in enumerate(legend):
        write(figure, 0.77, 0.87 - 19 * row / _HEIGHT, text, ink, size=14)
    save_figure(figure, path)
