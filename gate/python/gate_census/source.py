"""What a module would define, read from its source. Nothing is imported and nothing is run.

A name stands for a `Function`, a `Class`, a `Module`, an object of a module that is already loaded, or `Unknown`.
"""

from __future__ import annotations

import ast
import functools
import inspect
import sys
import unittest
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(eq=False)
class Unknown:
    name: str = ""


@dataclass(eq=False)
class Import:
    """Followed only on demand, so that reading one file does not read all that it can reach."""

    module: str
    name: str | None
    importer: Module


@dataclass(eq=False)
class Function:
    decorators: set[str]
    marks: set[str]
    members: dict[str, object] = field(default_factory=dict)
    home: Module | None = None
    condition: str = ""
    returns_function: bool = False


@dataclass(eq=False)
class Class(Function):
    bases: list[object] = field(default_factory=list)


class Module:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.members: dict[str, object] = {}
        self.imports: list[Import] = []
        self.replaced: list[tuple[str, Function, int]] = []
        """Definitions that a later one in the same block replaces, with their lines."""


_modules: dict[Path, Module] = {}


def parse(path: Path) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(path.read_bytes(), str(path))


def read(path: Path) -> Module:
    if path not in _modules:
        tree = parse(path)
        # Known before it is filled, so that a cycle of imports ends.
        module = _modules[path] = Module(path)
        _Scope(module, module.members).run(tree.body, "")
    return _modules[path]


class _Scope:
    def __init__(self, module: Module, members: dict[str, object]) -> None:
        self.module = module
        self.members = members

    def run(self, block: list[ast.stmt], condition: str) -> None:
        defined: dict[str, tuple[Function, int]] = {}
        for statement in block:
            if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                definition = self.define(statement, condition)
                if statement.name in defined and self.members.get(statement.name) is defined[statement.name][0]:
                    self.module.replaced.append((statement.name, *defined[statement.name]))
                defined[statement.name] = definition, statement.lineno
                self.members[statement.name] = definition
            elif isinstance(statement, (ast.Import, ast.ImportFrom)):
                self.bind_imports(statement)
            elif isinstance(statement, (ast.Assign, ast.AnnAssign, ast.Delete)):
                self.assign(statement, condition)
            else:
                for inner, keyword in _blocks(statement):
                    self.run(inner, f"the `{keyword}` on line {statement.lineno}" if keyword else condition)

    def define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, condition: str) -> Function:
        decorators = {self.original_name(decorator) for decorator in node.decorator_list}
        marks = {mark for decorator in node.decorator_list for mark in marks_in(decorator)}
        if not isinstance(node, ast.ClassDef):
            inner = {it.name for it in node.body if isinstance(it, (ast.FunctionDef, ast.AsyncFunctionDef))}
            last = node.body[-1]
            is_factory = isinstance(last, ast.Return) and isinstance(last.value, ast.Name) and last.value.id in inner
            return Function(decorators, marks, {}, self.module, condition, is_factory)
        defined = Class(decorators, marks, {}, self.module, condition, bases=[self.value(it) for it in node.bases])
        if any(keyword.arg == "metaclass" and _last_name(keyword.value) == "ABCMeta" for keyword in node.keywords):
            defined.decorators.add("ABCMeta")
        _Scope(self.module, defined.members).run(node.body, "")
        return defined

    def original_name(self, decorator: ast.expr) -> str:
        name = _last_name(decorator)
        bound = self.module.members.get(name)
        return bound.name if isinstance(bound, Import) and bound.name else name

    def bind_imports(self, statement: ast.Import | ast.ImportFrom) -> None:
        for alias in statement.names:
            if isinstance(statement, ast.Import):
                whole = Import(alias.name, None, self.module)
                top = alias.name.partition(".")[0]
                self.members[alias.asname or top] = whole if alias.asname else Import(top, None, self.module)
            else:
                whole = Import("." * statement.level + (statement.module or ""), alias.name, self.module)
                self.members.update(_everything(whole) if alias.name == "*" else {alias.asname or alias.name: whole})
            self.module.imports.append(whole)

    def assign(self, statement: ast.Assign | ast.AnnAssign | ast.Delete, condition: str) -> None:
        for target in [statement.target] if isinstance(statement, ast.AnnAssign) else statement.targets:
            owner = self.members if isinstance(target, ast.Name) else None
            if isinstance(target, ast.Attribute) and isinstance(target.value, ast.Name):
                holder = self.members.get(target.value.id)
                owner = holder.members if isinstance(holder, Function) else None
            name = _last_name(target)
            # What a branch may undo is taken to stand, as it does where nothing is missing.
            if owner is None or (condition and (name in owner or name == "__test__")):
                continue
            if isinstance(statement, ast.Delete):
                owner.pop(name, None)
            elif statement.value:
                owner[name] = marks_in(statement.value) if name == "pytestmark" else self.value(statement.value)

    def value(self, node: ast.expr) -> object:
        if isinstance(node, ast.Name):
            return self.members.get(node.id, self.module.members.get(node.id, Unknown(node.id)))
        if isinstance(node, ast.Attribute):
            return _attribute(resolve(self.value(node.value)), node.attr)
        if isinstance(node, ast.Subscript):
            return self.value(node.value)
        if isinstance(node, ast.Lambda) or (isinstance(node, ast.Call) and self.makes_function(node)):
            return Function(set(), set(), {}, self.module)
        if isinstance(node, (ast.List, ast.Tuple)):
            return [item.value for item in node.elts if isinstance(item, ast.Constant)]
        return node.value if isinstance(node, ast.Constant) else Unknown()

    def makes_function(self, call: ast.Call) -> bool:
        """Whether it calls a factory of this file, or wraps a function as `partial` or a decorator does."""
        callee, *arguments = (self.value(part) for part in (call.func, *call.args[:1]))
        wraps = any(type(argument) is Function for argument in arguments) and _last_name(call) != "fixture"
        return wraps or (type(callee) is Function and callee.returns_function)


def _blocks(statement: ast.stmt) -> Iterator[tuple[list[ast.stmt], str]]:
    """The blocks that some environment runs, each with the keyword that makes it conditional."""
    if isinstance(statement, ast.If):
        test = statement.test
        negated = isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not)
        if _never_holds(test.operand if isinstance(test, ast.UnaryOp) and negated else test):
            yield statement.body if negated else statement.orelse, ""
        else:
            yield from ((statement.body, "if"), (statement.orelse, "if"))
    elif isinstance(statement, ast.Try):
        # Handlers come first, so that a fallback does not replace the real thing.
        yield from ((handler.body, "try") for handler in statement.handlers)
        yield from ((statement.body, "try"), (statement.orelse, "try"), (statement.finalbody, ""))
    elif isinstance(statement, ast.With):
        yield statement.body, "with"
    elif isinstance(statement, ast.For):
        yield statement.body, "for"
    else:
        yield from ((case.body, "match") for case in getattr(statement, "cases", []))


def _never_holds(test: ast.expr) -> bool:
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq):
        return "__name__" in map(_last_name, [test.left, *test.comparators])
    return _last_name(test) == "TYPE_CHECKING" or (isinstance(test, ast.Constant) and not test.value)


def _last_name(node: ast.expr) -> str:
    if isinstance(node, ast.Call):
        return _last_name(node.func)
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def marks_in(node: ast.expr) -> set[str]:
    if isinstance(node, (ast.List, ast.Tuple)):
        return {mark for item in node.elts for mark in marks_in(item)}
    if isinstance(node, ast.Call):
        return marks_in(node.func)
    return {node.attr} if isinstance(node, ast.Attribute) and _last_name(node.value) == "mark" else set()


def resolve(value: object) -> object:
    """Follows imports, and describes a loaded class or function as if it had been read."""
    seen = set()
    while type(value) is Import and value not in seen:
        seen.add(value)
        module = find(value.module, value.importer)
        value = _attribute(module, value.name) if value.name else module
    if issubclass(type(value), (staticmethod, classmethod)):
        value = value.__func__  # type: ignore[attr-defined]
    # `type` is asked, not `isinstance`, which would wake lazy proxies such as Django's settings.
    if issubclass(type(value), type) and value is not object and value is not unittest.TestCase:
        return _describe_class(value)
    if type(value) is type(resolve):
        attributes = vars(value)
        flags = {"_pytestfixturefunction": "fixture", "__isabstractmethod__": "abstractmethod"}
        return Function({flags[key] for key in flags if key in attributes}, _live_marks(value), dict(attributes))
    return value


@functools.lru_cache(maxsize=None)
def _describe_class(live: type) -> Class:
    decorators = {kind.__name__ for kind in type(live).__mro__ if kind.__name__ == "ABCMeta"}
    return Class(decorators, _live_marks(live), dict(vars(live)), bases=list(live.__bases__))


def _live_marks(live: object) -> set[str]:
    marks = vars(live).get("pytestmark", [])
    return {mark.name for mark in (marks if isinstance(marks, (list, tuple)) else [marks])}


def lineage(start: Class, depth: int = 0) -> list[object]:
    """The class and its ancestors, each after all that derive from it."""
    order: list[object] = [start]
    for base in map(resolve, start.bases if depth < 50 else []):
        ancestors = lineage(base, depth + 1) if isinstance(base, Class) else [base]
        order = [known for known in order if all(known is not other for other in ancestors)] + ancestors
    return order


def _attribute(owner: object, name: str) -> object:
    if isinstance(owner, Class):
        holders = (holder for holder in lineage(owner) if isinstance(holder, Class) and name in holder.members)
        return next((holder.members[name] for holder in holders), Unknown(name))
    if isinstance(owner, Module):
        members, path = owner.members, owner.path
    elif inspect.ismodule(owner):
        members, path = vars(owner), file_of(owner) or Path()
    else:
        return Unknown(name)
    member = members.get(name, Unknown(name))
    # `from . import x` in a package names its submodule, not itself.
    if type(member) is Unknown or (type(member) is Import and (member.module, member.name) == (".", name)):
        return (path.name == "__init__.py" and _search([path.parent], [name])) or Unknown(name)
    return member


def _everything(star: Import) -> dict[str, object]:
    module = find(star.module, star.importer)
    members = module.members if isinstance(module, Module) else vars(module) if inspect.ismodule(module) else {}
    public = members.get("__all__") or [name for name in members if not name.startswith("_")]
    return {name: members[name] for name in public if name in members} if isinstance(public, (list, tuple)) else {}


def file_of(module: object) -> Path | None:
    file = module.path if isinstance(module, Module) else vars(module).get("__file__")
    return Path(file).resolve() if file else None


def find(name: str, importer: Module) -> object:
    """The module that `import name` would give in that file."""
    parts = [part for part in name.split(".") if part]
    level = len(name) - len(name.lstrip("."))
    if level:
        return _search(list(importer.path.parents)[level - 1 : level], parts) or Unknown(name)
    if sys.modules.get(name):
        return sys.modules[name]
    # pytest would put the first folder above the file that is not a package on the path.
    roots = [next((folder for folder in importer.path.parents if not (folder / "__init__.py").exists()), Path())]
    if sys.modules.get(parts[0]):
        return _search([Path(p) for p in getattr(sys.modules[parts[0]], "__path__", [])], parts[1:]) or Unknown(name)
    return _search(roots + [Path(folder) for folder in sys.path], parts) or Unknown(name)


def _search(folders: list[Path], parts: list[str]) -> Module | None:
    for place in (folder.joinpath(*parts) for folder in folders):
        for file in (place / "__init__.py", Path(f"{place}.py")):
            try:
                return read(file.resolve())
            except (OSError, SyntaxError, ValueError):
                continue
    # A namespace package has no file of its own.
    namespaces = [place for place in (folder.joinpath(*parts) for folder in folders) if place.is_dir()]
    return Module(namespaces[0] / "__init__.py") if namespaces else None
