"""Render a drawing as SVG."""

import html

from steerlib.views.drawing import FONT_FAMILY, Circles, Drawing, Polygon, Polyline, Primitive, Text

_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


def render_svg(drawing: Drawing) -> str:
    """Return inline SVG that scales with its container and keeps its aspect ratio."""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {drawing.width} {drawing.height}" '
        f'role="img" aria-label="{html.escape(drawing.description)}" '
        f'font-family="{FONT_FAMILY},Verdana,sans-serif" class="tex2jax_ignore mathjax_ignore" '
        f'style="display:block;width:100%;max-width:{1.15 * drawing.width:.0f}px">'
        f"{''.join(map(_render_primitive, drawing.primitives))}</svg>"
    )


def _render_primitive(primitive: Primitive) -> str:
    color, opacity = primitive.color or "currentColor", f'opacity="{primitive.opacity}"'
    if isinstance(primitive, Text):
        text = primitive
        return (
            f'<text x="{text.point[0]:.1f}" y="{text.baseline:.1f}" font-size="{text.size:.1f}" '
            f'font-weight="{700 if text.bold else 400}" text-anchor="{_ANCHORS[text.align]}" '
            f'fill="{color}" {opacity}>{html.escape(text.text)}</text>'
        )
    points = [(f"{x:.1f}", f"{y:.1f}") for x, y in primitive.points]
    coordinates = " ".join(map(",".join, points))
    match primitive:
        case Circles(radius=radius, hollow=hollow):
            ring = f'fill="none" stroke="{color}" stroke-width="2"'
            attributes = ring if hollow else f'fill="{color}"'
            circles = "".join(f'<circle cx="{x}" cy="{y}" r="{radius}"/>' for x, y in points)
            return f"<g {attributes} {opacity}>{circles}</g>"
        case Polyline(width=width, dashed=dashed):
            return (
                f'<polyline points="{coordinates}" fill="none" stroke="{color}" {opacity} '
                f'stroke-width="{width:.1f}" stroke-linejoin="round" '
                f'stroke-dasharray="{"4 4" if dashed else "none"}"/>'
            )
        case Polygon():
            return f'<polygon points="{coordinates}" fill="{color}" {opacity}/>'
