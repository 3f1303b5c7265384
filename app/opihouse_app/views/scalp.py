"""A value per electrode, drawn on a head seen from above."""

import base64
import io

import numpy as np
from PIL import Image, ImageColor
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree

from opihouse_app import charts, palette, wording
from opihouse_app.warehouse import Row

# Lengths on the head are in head radii.
EDGE = 1.2
REACH = 0.55
SIDE_PX, FIELD_PX, COARSE_PX = 200, 400, 50


def scalp_map(electrodes: list[Row], title: str) -> None:
    """From rows of `channel, scalp_x, scalp_y, value`. Between electrodes the colour is interpolated."""
    places = np.array([(row["scalp_x"], row["scalp_y"]) for row in electrodes])
    values = np.array([row["value"] for row in electrodes])
    low, high = float(values.min()), float(values.max())
    field = _field(places, (values - low) / (high - low or 1))
    angles = np.linspace(0, 2 * np.pi, 73)
    head = [*zip(np.cos(angles).tolist(), np.sin(angles).tolist(), strict=True), (None, None)]
    nose = [(-0.13, 0.99), (0, 1.14), (0.13, 0.99)]
    sites = (
        charts.point(row["scalp_x"], row["scalp_y"], f"{row['channel']}\n{wording.number(row['value'])}")
        for row in electrodes
    )
    axis = charts.value_axis(show=False, min=-EDGE, max=EDGE)
    key = {"min": 0, "max": 1, "text": [wording.number(high), wording.number(low)], "seriesIndex": []}
    key |= {"orient": "horizontal", "left": "center", "top": SIDE_PX + 14, "itemHeight": 90, "itemWidth": 10}
    key |= {"inRange": {"color": palette.SEQUENCE}, "hoverLink": False}
    series = [
        {"type": "scatter", "data": [(0, 0)], "symbol": f"image://{field}", "symbolSize": SIDE_PX}
        | {"silent": True, "itemStyle": {"opacity": 1}},
        charts.line(head + nose, palette.INK, width=1.5),
        charts.dots(sites, symbolSize=4, itemStyle={"color": "white", "borderColor": palette.INK}),
    ]
    above = {"text": title, "left": "center", "top": 0, "padding": 2, "textStyle": {"fontSize": 14}}
    grid = charts.fixed_grid(20, SIDE_PX, SIDE_PX)
    charts.show(
        f"Scalp map of {title}", series, axis, axis, SIDE_PX + 66, title=above, grid=grid, visualMap=key
    )


def _field(places: np.ndarray, shares: np.ndarray) -> str:
    """A PNG's data URL. It is clear outside the head, and where no electrode is within `REACH`."""

    def centres(side: int) -> tuple[np.ndarray, np.ndarray]:
        steps = (np.arange(side) + 0.5) / side * 2 * EDGE - EDGE
        return steps[None, :], -steps[:, None]

    def enlarged(values: np.ndarray) -> np.ndarray:
        image = Image.fromarray(values.reshape(COARSE_PX, COARSE_PX).astype(np.float32))
        return np.asarray(image.resize((FIELD_PX, FIELD_PX), Image.Resampling.BILINEAR))

    coarse = np.column_stack([axis.ravel() for axis in np.broadcast_arrays(*centres(COARSE_PX))])
    field = enlarged(RBFInterpolator(places, shares, kernel="linear", smoothing=1e-9)(coarse))
    is_inside = np.hypot(*centres(FIELD_PX)) <= max(1, np.hypot(*places.T).max())
    is_inside &= enlarged(KDTree(places).query(coarse)[0]) <= REACH
    # Colour 0 is clear, and the other 64 run along the scale.
    image = Image.fromarray((is_inside * (1 + 63 * field.clip(0, 1)).round()).astype(np.uint8))
    stops = np.array([ImageColor.getrgb(colour) for colour in palette.SEQUENCE])
    scale = [
        np.interp(np.linspace(-1 / 63, 1, 65), np.linspace(0, 1, len(stops)), channel) for channel in stops.T
    ]
    image.putpalette(np.column_stack(scale).round().astype(np.uint8).tobytes())
    png = io.BytesIO()
    image.save(png, "png", transparency=0, compress_level=3)
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
