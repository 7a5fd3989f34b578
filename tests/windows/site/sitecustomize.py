"""Holds each process that a test starts to Windows' rules too."""

import sys
from importlib import import_module
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
import_module("rules").install()
