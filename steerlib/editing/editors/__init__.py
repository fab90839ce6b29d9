"""The editors, one module or package each. `steerlib.editing.registry` lists them."""
