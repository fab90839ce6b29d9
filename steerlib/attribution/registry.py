"""The table of attribution methods. It imports only the standard library, for `--help`."""

from typing import NamedTuple


class Method(NamedTuple):
    function: str  # the import path of an `AttributionFunction`
    signed: bool = True  # false if it gives magnitudes without a direction
    requires_gradients: bool = True


_MODULE = "steerlib.attribution.methods"
METHODS = {
    "post": Method(f"{_MODULE}:compute_norm_growth"),
    "norm": Method(f"{_MODULE}:compute_gradient_norm", signed=False),
    "gradient_x_input": Method(f"{_MODULE}:compute_gradient_x_input"),
    "integrated_gradients": Method(f"{_MODULE}:compute_integrated_gradients"),
    "leave_one_out": Method(f"{_MODULE}:compute_leave_one_out", requires_gradients=False),
}
