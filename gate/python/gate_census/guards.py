"""Notes what each `pytest.importorskip` did, however it was spelled."""

from __future__ import annotations

import functools
import sys
import traceback
from pathlib import Path
from typing import Any

import _pytest.outcomes
import pytest


class Guards:
    def __init__(self) -> None:
        self.passed: set[Path] = set()
        """The modules that were being imported when a guard found its package."""
        self._missing: dict[str, str] = {}
        real = pytest.importorskip

        @functools.wraps(real)
        def importorskip(modname: str, *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            try:
                module = real(modname, *args, **kwargs)
            except pytest.skip.Exception as skip:
                self._missing[str(skip)] = modname
                raise
            frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
            codes = (frame.f_code for frame in frames if frame.f_code.co_name == "<module>")
            self.passed.update(Path(code.co_filename).resolve() for code in codes)
            return module

        pytest.importorskip = _pytest.outcomes.importorskip = importorskip

    def cause(self, message: str) -> str:
        """Puts the package before the reason for a skip, which need not name it."""
        reason = message.split(": ", 1)[-1]
        package = self._missing.get(reason)
        return f"needs {package}: {reason}" if package else f"skipped at collection: {reason}"
