"""Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness."""

BLUE, ORANGE, GREEN, PURPLE, VERMILLION, SKY = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#d55e00",
    "#56b4e9",
)
INK, GREY, FAINT, PAPER = "#1f2933", "#7b8794", "#cbd2d9", "#f3f5f7"

CATEGORIES = [BLUE, ORANGE, GREEN, PURPLE, VERMILLION, SKY, "#3e4c59"]
SHAPES = ["circle", "triangle", "rect", "diamond"]
HANDS = {"left": GREEN, "right": PURPLE}
# Viridis, at five stops.
SEQUENCE = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"]


def category(position: int) -> str:
    return CATEGORIES[position % len(CATEGORIES)]


def marker(position: int) -> tuple[str, str]:
    """A colour and a shape, which together tell 28 things apart."""
    return category(position), SHAPES[position // len(CATEGORIES) % len(SHAPES)]
