"""Gathers what collection did, and turns it into the result that the gate reads."""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from . import source
from .guards import Guards
from .rules import Rules
from .selection import Selection


class Survey:
    def __init__(self, guards: Guards) -> None:
        self.guards = guards
        self.ignored: set[Path] = set()
        self.skipped: list[tuple[pytest.Collector, str]] = []
        self.loaded: dict[Path, pytest.Module] = {}
        self.errors: list[str] = []

    def observe(self, collector: pytest.Collector, report: pytest.CollectReport) -> None:
        if report.failed:
            last_line = report.longreprtext.strip().rpartition("\n")[2]
            self.errors.append(f"{collector.nodeid or 'the session'}: {last_line}")
        elif isinstance(report.longrepr, tuple):
            self.skipped.append((collector, self.guards.cause(report.longrepr[2])))
        # pytest 7's packages are modules too, as are the collectors of doctests.
        elif isinstance(collector, pytest.Module) and not type(collector).__name__.startswith(("Package", "Doctest")):
            self.loaded[collector.path] = collector

    def result(self, session: pytest.Session) -> dict[str, Any]:
        try:
            return {"errors": self.errors} if self.errors else _Count(self, session).result()
        except (OSError, SyntaxError, ValueError, RecursionError) as error:
            return {"errors": [f"a file that was left out cannot be read: {error!r}"]}


class _Count:
    def __init__(self, survey: Survey, session: pytest.Session) -> None:
        self.survey = survey
        self.root = session.config.rootpath
        self.selection = Selection(session)
        self.rules = Rules(session.config)
        self.items = len(session.items)
        self.collected: dict[Path, set[tuple[str, ...]]] = defaultdict(set)
        for item in session.items:
            if isinstance(item, pytest.Function):
                self.collected[item.path].add((*_classes(item), item.originalname))

    def result(self) -> dict[str, Any]:
        hidden: dict[Path, dict[tuple[str, ...], str]] = defaultdict(dict)
        for path, within, cause in self.left_out():
            for test in self.rules.tests(source.read(path.resolve())):
                if test.names[: len(within)] == within and self.selection.wants(path, self.name(path), test):
                    hidden[path].setdefault(test.names, cause)
        warnings = [
            f"{self.name(module.path)}: {name} inherits from {base}, which is missing, so it may hold more tests"
            for module, name, base in self.rules.unknown_bases
        ]
        for path, collector in self.survey.loaded.items():
            for test in self.rules.tests(source.read(path.resolve())):
                undefined = test.condition and not _is_defined(collector.obj, test.names)
                if undefined and self.selection.wants(path, self.name(path), test):
                    hidden[path].setdefault(test.names, f"defined only under {test.condition}")

        files = {}
        for path in {*hidden, *self.survey.loaded}:
            tests = [
                {"name": "::".join(names), "cause": cause}
                for names, cause in hidden[path].items()
                if names not in self.collected[path]
            ]
            behind_guards = len(self.collected[path]) if self.is_guarded(path.resolve()) else 0
            files[self.name(path)] = {"hidden": tests, "behind_guards": behind_guards}
            warnings += self.replaced(path)
        return {"collected": self.items, "files": files, "warnings": sorted(warnings)}

    def left_out(self) -> Iterator[tuple[Path, tuple[str, ...], str]]:
        """Each file that collection passed over, with the class if it was only that, and why."""
        for collector, cause in self.survey.skipped:
            places = self.selection.starts() if isinstance(collector, pytest.Session) else [collector.path]
            for place in places:
                # pytest 7 gives a package the path of its `__init__.py`.
                place = place.parent if isinstance(collector, pytest.Package) and place.is_file() else place
                yield from ((path, _classes(collector), cause) for path in self.selection.test_files(place))
        for place in sorted(self.survey.ignored):
            cause = "ignored here by a conftest.py or a plugin (collect_ignore or pytest_ignore_collect)"
            yield from ((path, (), cause) for path in self.selection.test_files(place))

    def is_guarded(self, path: Path) -> bool:
        """A guard runs once, so a file that imports its module after that is found through its imports."""
        passed = self.survey.guards.passed
        if not passed:
            return False
        above = (folder / name for folder in path.parents for name in ("conftest.py", "__init__.py"))
        queue, seen = [path, *filter(Path.is_file, above)], set()
        while queue:
            file = queue.pop()
            if file in passed:
                return True
            if file not in seen and self.is_own(file):
                seen.add(file)
                queue += _imported_files(file)
        return False

    def is_own(self, file: Path) -> bool:
        inside_environment = Path(sys.prefix) in file.parents and Path(sys.prefix) not in self.root.parents
        return (
            file.suffix == ".py" and file.is_file() and self.root.resolve() in file.parents and not inside_environment
        )

    def replaced(self, path: Path) -> Iterator[str]:
        for name, definition, line in source.read(path.resolve()).replaced:
            if self.rules.is_test(name, definition):
                yield f"{self.name(path)}:{line}: {name} is lost, because a later definition has the same name"

    def name(self, path: Path) -> str:
        # Bytes that are not text could be neither sent as JSON nor pinned.
        return os.fsencode(Path(os.path.relpath(path, self.root)).as_posix()).decode(errors="replace")


def _classes(node: pytest.Item | pytest.Collector) -> tuple[str, ...]:
    return tuple(owner.name for owner in node.listchain() if isinstance(owner, pytest.Class))


def _is_defined(owner: object, names: tuple[str, ...]) -> bool:
    return not names or (hasattr(owner, names[0]) and _is_defined(getattr(owner, names[0]), names[1:]))


def _imported_files(file: Path) -> Iterator[Path]:
    for statement in source.read(file).imports:
        # In `from package import name`, the name may be a module too.
        for module in (source.find(statement.module, statement.importer), source.resolve(statement)):
            if type(module) in (source.Module, type(sys)) and (path := source.file_of(module)):
                yield path
