"""Uplift analysis: `analyse` for the whole job, and the models, curves and policy values alone.

Names load on first use, so that start-up is quick. __init__.pyi lists them, for editors too.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
