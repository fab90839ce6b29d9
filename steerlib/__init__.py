"""See why a text classifier decides as it does, and edit a text until it says the opposite.

`__init__.pyi` lists the public names. Each is imported on first use, so `import steerlib` does
not import TensorFlow.
"""

import lazy_loader

from steerlib import display

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

display.set_renderer("steerlib.views.renderer")
