import numpy as np
import pytest
from scipy import ndimage

import fewbox.workflows.inventory.search
from accuracy.surveys import on_slope, write_tiles
from fewbox.geometry.boxes import Boxes

SLOPE, HEIGHT, RADIUS = 0.15, 6.0, 0.15
# On both seams of the chunks, on their corner, on the seams of three by three files, and away from all.
POLES = np.array([[0, 0], [0.02, 11], [-13, -0.03], [-8, 8], [8, -17], [17, 16]], float)


@pytest.fixture(scope="session")
def street():
    """Points on a hillside, which of them are ground, and the poles' feet. A pole is seen from one side."""
    rng = np.random.default_rng(0)
    ground = np.column_stack([rng.uniform(-24, 24, (12_000, 2)), rng.normal(0, 0.01, 12_000)])
    angles, heights = rng.uniform(0, np.pi, 200), np.linspace(0.3, HEIGHT, 200)
    pole = np.column_stack([RADIUS * np.cos(angles), RADIUS * np.sin(angles), heights])
    feet = np.pad(POLES, ((0, 0), (0, 1)))
    points = np.concatenate([ground, *(pole + foot for foot in feet)])
    return on_slope(points, SLOPE), np.arange(len(points)) < len(ground), on_slope(feet, SLOPE)


@pytest.fixture(scope="session")
def nine_tiles(street, tmp_path_factory):
    return write_tiles(tmp_path_factory.mktemp("nine"), *street[:2], 3)


@pytest.fixture
def searches(monkeypatch):
    """Puts a rule in the network's place, whose boxes are known, and lists the points of each call."""
    calls = []

    def find_tall_things(submodel, points, names, min_score, scan):
        calls.append(points)
        tall = points[points[:, 2] > 2 * submodel.scale]
        cells = tuple((tall[:, :2] - points[:, :2].min(0)).astype(int).T)
        grid = np.zeros(np.ptp(points[:, :2], axis=0).astype(int) + 1, bool)
        grid[cells] = True
        numbers = ndimage.label(grid, np.ones((3, 3)))[0][cells]
        things = [tall[numbers == number] for number in np.unique(numbers)]
        rows = [[*own[:, :2].mean(0), own[:, 2].max() / 2, 0.8, 0.6, own[:, 2].max(), 0.5] for own in things]
        return Boxes.from_rows(rows, names[:1] * len(rows), [0.9] * len(rows))

    monkeypatch.setattr(fewbox.workflows.inventory.search, "find_classes", find_tall_things)
    return calls
