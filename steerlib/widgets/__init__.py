"""The studio and its sliders. `state.py` and the modules that it imports use no widget."""
