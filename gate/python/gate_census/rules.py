"""Which of a module's definitions pytest would collect as tests."""

from __future__ import annotations

import fnmatch
import unittest
from collections.abc import Iterator
from dataclasses import dataclass

import pytest

from .source import Class, Function, Module, Unknown, lineage, resolve

NOT_TESTS = {"fixture", "yield_fixture", "property", "cached_property", "overload", "nottest"}
HARMLESS_BASES = {"", "object", "ABC", "Generic", "TestCase", "IsolatedAsyncioTestCase"}


@dataclass
class Test:
    names: tuple[str, ...]
    """The enclosing classes, then the function."""
    marks: set[str]
    condition: str
    """The `if` or `try` of this file that the definition stands under."""


class Rules:
    def __init__(self, config: pytest.Config) -> None:
        self.functions: list[str] = config.getini("python_functions")
        self.classes: list[str] = config.getini("python_classes")
        self.unknown_bases: set[tuple[Module, str, str]] = set()
        try:
            self.imported = bool(config.getini("collect_imported_tests"))
        except ValueError:  # The option is new in pytest 8.4.
            self.imported = True

    def tests(self, module: Module) -> Iterator[Test]:
        if module.members.get("__test__", True):
            yield from self._inside(module, module.members, Test((), _marks(module.members), ""), [])

    def is_test(self, name: str, value: Function) -> bool:
        flag = value.members.get("__test__")
        patterns = self.classes if isinstance(value, Class) else self.functions
        named = any(name.startswith(pattern) or fnmatch.fnmatch(name, pattern) for pattern in patterns)
        return (named or flag is True) and flag is not False and not value.decorators & NOT_TESTS

    def _inside(self, module: Module, members: dict[str, object], outer: Test, owners: list[Class]) -> Iterator[Test]:
        for name, member in list(members.items()):
            value = resolve(member)
            if type(value) not in (Function, Class) or name.startswith("__"):
                continue
            assert isinstance(value, Function)
            if value in owners or not (self.imported or owners or value.home is module):
                continue
            test = _nested(outer, name, value, module)
            if isinstance(value, Class):
                yield from self._in_class(module, value, test, owners)
            elif self.is_test(name, value):
                yield test

    def _in_class(self, module: Module, value: Class, test: Test, owners: list[Class]) -> Iterator[Test]:
        ancestors = lineage(value)
        known = [ancestor for ancestor in ancestors if isinstance(ancestor, Class)]
        unknown = [ancestor.name for ancestor in ancestors if isinstance(ancestor, Unknown)]
        members = {name: member for ancestor in reversed(known) for name, member in ancestor.members.items()}
        test.marks.update(*(ancestor.marks | _marks(ancestor.members) for ancestor in known))
        # A base from a missing package is judged by its name.
        is_case = unittest.TestCase in ancestors or any(name.endswith("TestCase") for name in unknown)
        if not (is_case or self.is_test(test.names[-1], Class(set(), set(), members))):
            return
        methods = {name: method for name in members if type(method := resolve(members[name])) is Function}
        is_abstract = any("abstractmethod" in method.decorators for method in methods.values())
        if not members.get("__test__", True) or (is_abstract and any("ABCMeta" in it.decorators for it in known)):
            return
        self.unknown_bases.update((module, test.names[-1], name) for name in unknown if name not in HARMLESS_BASES)
        if is_case:
            names = [name for name, it in methods.items() if name.startswith("test") and _stays_a_method(it)]
            yield from (_nested(test, name, methods[name], module) for name in names or {"runTest"} & set(methods))
        elif not {"__init__", "__new__"} & set(members) and not any("dataclass" in it.decorators for it in known):
            yield from self._inside(module, members, test, [*owners, value])


def _stays_a_method(method: Function) -> bool:
    return method.members.get("__test__") is not False and not method.decorators & NOT_TESTS


def _nested(outer: Test, name: str, value: Function, module: Module) -> Test:
    condition = value.condition if value.home is module else ""
    return Test((*outer.names, name), outer.marks | value.marks, outer.condition or condition)


def _marks(members: dict[str, object]) -> set[str]:
    marks = members.get("pytestmark")
    return marks if isinstance(marks, set) else set()
