"""Paths in three dimensions, projected onto a flat chart. It needs no WebGL, and saves as SVG."""

import itertools
from dataclasses import dataclass

import numpy as np

from opihouse_app import charts, palette, wording

WIDTH_PX, HEIGHT_PX = 500, 380
FLOOR_LINES = 5


@dataclass(frozen=True)
class View:
    """An orthographic view of a box that reaches `half_mm` each way. Unturned, it looks along y with z up."""

    half_mm: np.ndarray
    turn_deg: float
    tilt_deg: float

    def project(self, offsets_mm: np.ndarray) -> np.ndarray:
        """From (x, y, z) about the box's centre to (right, up), still in mm."""
        turn, tilt = np.radians([self.turn_deg, self.tilt_deg])
        right = [np.cos(turn), np.sin(turn), 0]
        up = [-np.sin(turn) * np.sin(tilt), np.cos(turn) * np.sin(tilt), np.cos(tilt)]
        return offsets_mm @ np.array([right, up]).T

    def corners(self, *signs: tuple[float, ...]) -> list[list[float]]:
        """Where points of the box are drawn, with its faces at -1 and 1."""
        return self.project(np.array(signs) * self.half_mm).tolist()


def draw(view: View, paths: dict[str, np.ndarray], colours: dict[str, str], name: str) -> None:
    """`paths` holds each track's positions about the box's centre."""
    series = _box(view)
    for track, offsets_mm in paths.items():
        series.append(
            charts.line(charts.pairs(view.project(offsets_mm)), colours[track], wording.words(track), 1.2)
        )
    reach_mm = np.abs(view.corners(*itertools.product((-1, 1), repeat=3))).max(axis=0)
    mm_per_px = 1.08 * float((reach_mm / (WIDTH_PX, HEIGHT_PX)).max())
    x_axis, y_axis = (
        charts.value_axis(show=False, min=-mm_per_px * px, max=mm_per_px * px) for px in (WIDTH_PX, HEIGHT_PX)
    )
    grid = charts.fixed_grid(24, WIDTH_PX, HEIGHT_PX)
    charts.show(name, series, x_axis, y_axis, HEIGHT_PX + 44, grid=grid, legend={"icon": "roundRect"})


def _box(view: View) -> list[charts.Option]:
    """A ruled floor, the two far walls, and each axis's length."""
    turn = np.radians(view.turn_deg)
    x, y = (-1 if np.sin(turn) >= 0 else 1), (1 if np.cos(turn) >= 0 else -1)  # the far corner
    edges = [((x, y, 1), (-x, y, 1)), ((x, y, 1), (x, -y, 1))]
    edges += [((a, b, -1), (a, b, 1)) for a, b in ((x, y), (-x, y), (x, -y))]
    rules = np.linspace(-1, 1, FLOOR_LINES).tolist()
    edges += [ends for at in rules for ends in (((at, -1, -1), (at, 1, -1)), ((-1, at, -1), (1, at, -1)))]
    label = {
        "show": True,
        "formatter": "{b}",
        "color": palette.GREY,
        "backgroundColor": "white",
        "padding": 2,
    }
    middles = view.corners((0, -y, -1), (-x, 0, -1), (x, -y, 0))
    lengths = [
        charts.point(right, up, f"{axis}: {2 * half:.0f} mm")
        for axis, half, (right, up) in zip("xyz", view.half_mm.tolist(), middles, strict=True)
    ]
    return [
        charts.strokes((view.corners(*ends) for ends in edges), palette.FAINT, 1),
        charts.dots(lengths, symbolSize=0, label=label, silent=True),
    ]
