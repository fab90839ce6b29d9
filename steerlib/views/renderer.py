"""The `steerlib.display.Renderer` behind each result's `repr`, HTML, `to_dict` and `plot`."""

from typing import TYPE_CHECKING, Any

from steerlib.views import html, records, report, survey, terminal  # noqa: F401  (they register)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

render_text = terminal.render
render_html = html.render
to_record = records.to_record


def plot_result(result: object, **options: Any) -> "Figure":
    from steerlib.views import charts  # matplotlib is slow to import

    return charts.plot_result(result, **options)
