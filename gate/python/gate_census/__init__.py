"""The pytest plugin behind `gate census`: it watches real collection, then counts inside what was left out.

The gate carries this package and unpacks it for each run, so it needs nothing but pytest 7 to 9 and Python 3.8.
"""

from __future__ import annotations

import json
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .guards import Guards
from .survey import Survey

# Started on import, because the first conftest.py files load before any hook is called.
_guards = Guards()
_survey = Survey(_guards)


@pytest.hookimpl(hookwrapper=True)
def pytest_ignore_collect(collection_path: Path) -> Generator[None, Any, None]:
    outcome = yield
    if outcome.excinfo is None and outcome.get_result():
        _survey.ignored.add(collection_path)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, None]:
    outcome = yield
    if outcome.excinfo is None:
        _survey.observe(collector, outcome.get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_collection(session: pytest.Session) -> Generator[None, Any, None]:
    outcome = yield
    if outcome.excinfo is None:
        with open(os.environ["GATE_CENSUS_RESULT"], "a", encoding="utf-8") as result:
            print(json.dumps(_survey.result(session)), file=result)
