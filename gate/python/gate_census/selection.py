"""What the user left out on purpose, which is neither hidden nor guarded."""

from __future__ import annotations

import ast
import fnmatch
import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from _pytest.mark.expression import Expression
from _pytest.pathlib import fnmatch_ex

from .rules import Test
from .source import parse


class Selection:
    def __init__(self, session: pytest.Session) -> None:
        self.session = session
        self.config = session.config

    def test_files(self, path: Path) -> Iterator[Path]:
        """The files at or under `path` that pytest would look into, were nothing in the way."""
        if self._is_excluded(path):
            return
        if path.is_dir():
            for entry in sorted(path.iterdir()):
                if not (entry.is_symlink() and entry.resolve() in (path.resolve(), *path.resolve().parents)):
                    yield from self.test_files(entry)
        elif path.suffix == ".py" and any(map(self.session.isinitpath, (path, *path.parents))):
            patterns = self.config.getini("python_files")
            if self.session.isinitpath(path) or any(fnmatch_ex(pattern, path) for pattern in patterns):
                yield path

    def _is_excluded(self, path: Path) -> bool:
        if any(path == start or path in start.parents for start in self.starts()):
            return False
        option = self.config.option
        paths = [os.path.abspath(ignored) for ignored in option.ignore or []]
        globs = [os.path.abspath(ignored) for ignored in option.ignore_glob or []]
        for folder in path.parents:
            paths += _always_ignored(folder, "collect_ignore")
            globs += _always_ignored(folder, "collect_ignore_glob")
        if str(path) in paths or any(fnmatch.fnmatch(str(path), glob) for glob in globs):
            return True
        if (path / "pyvenv.cfg").exists() or (path / "conda-meta").exists():
            return not option.collect_in_virtualenv
        return path.is_dir() and any(fnmatch_ex(pattern, path) for pattern in self.config.getini("norecursedirs"))

    def starts(self) -> list[Path]:
        return sorted(self.session._initialpaths)

    def wants(self, path: Path, file: str, test: Test) -> bool:
        """Applies node ids, `--deselect`, `-k` and `-m` to a test that pytest never saw."""
        option = self.config.option
        name = "::".join(test.names)
        arguments = [argument.partition("::") for argument in self.config.args]
        named = [names for place, _, names in arguments if Path(os.path.abspath(place)) == path]
        if named and not any(not names or f"{name}::".startswith(f"{names}::") for names in named):
            return False
        if f"{file}::{name}".startswith(tuple(option.deselect or ())):
            return False
        words = [word.lower() for word in (*file.split("/"), *test.names, *test.marks)]
        by_keyword = _holds(option.keyword, lambda part, **_: any(part.lower() in word for word in words))
        return by_keyword and _holds(option.markexpr, lambda mark, **_: mark in test.marks)


def _holds(expression: str, matcher: Callable[..., bool]) -> bool:
    return not expression.strip() or Expression.compile(expression).evaluate(matcher)


@functools.lru_cache(maxsize=None)
def _always_ignored(folder: Path, variable: str) -> list[str]:
    """What a conftest.py lists under no condition: that is configuration, the same in every environment."""
    conftest = folder / "conftest.py"
    entries: list[ast.expr] = []
    for statement in parse(conftest).body if conftest.is_file() else []:
        if not isinstance(statement, (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr)):
            continue
        if any(isinstance(node, ast.Name) and node.id == variable for node in ast.walk(statement)):
            values = statement.value.args if isinstance(statement.value, ast.Call) else [statement.value]
            for value in filter(None, values):
                entries += value.elts if isinstance(value, (ast.List, ast.Tuple)) else [value]
    return [os.path.abspath(folder / str(entry.value)) for entry in entries if isinstance(entry, ast.Constant)]
