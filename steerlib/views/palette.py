"""Colors that color-blind readers can distinguish, on light and dark backgrounds."""

BLUE = "#2b8fd6"  # favors the target, or is inserted by an edit
ORANGE = "#e8730c"  # opposes the target, or is deleted by an edit
PURPLE = "#b06fc4"  # an unsigned magnitude
GRAY = "#8b929c"
# A diverging scale from -1 to 1. It saturates early, so that mild values keep a visible hue.
DIVERGING_STOPS = {-1: "#b94e00", -0.45: "#f0913a", 0: "#c3c7cd", 0.45: "#4fa6e3", 1: "#1668b5"}


def get_attribution_color(attribution: float, signed: bool = True) -> str:
    """Return the color for the sign of `attribution`."""
    if not signed:
        return PURPLE
    return BLUE if attribution > 0 else ORANGE if attribution < 0 else GRAY


def add_alpha(color: str, opacity: float) -> str:
    """Convert `#rrggbb` to `#rrggbbaa`."""
    return f"{color}{round(255 * opacity):02x}"
