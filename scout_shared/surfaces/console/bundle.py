"""Joins the console's modules into one script.

Each file that a page loads is a Lambda call, and a new AWS account runs only 10 at once. A module may use
`import { a, b } from "./name.js";` and put `export` before a const, function or class. Any other form is left in place,
where it is a syntax error that fails the console's tests.
"""

import re
from collections.abc import Mapping
from graphlib import TopologicalSorter

_IMPORT = re.compile(r'^import (\{[\w$,\s]+\}) from "\./([\w.-]+)";', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:const|class|function|async function) ([\w$]+))", re.MULTILINE)


def bundle(entry: str, sources: Mapping[str, str]) -> str:
    """The entry and all that it imports, each in a scope of its own, after those that it needs."""
    imports: dict[str, list[str]] = {}
    pending = [entry]
    while pending:
        if (name := pending.pop()) not in imports:
            imports[name] = [imported for _, imported in _IMPORT.findall(sources[name])]
            pending += imports[name]
    scoped = (_scoped(name, sources[name]) for name in TopologicalSorter(imports).static_order())
    return "\n".join(["const modules = {};", *scoped])


def _scoped(name: str, source: str) -> str:
    exported = ", ".join(each for _, each in _EXPORT.findall(source))
    body = _IMPORT.sub(r'const \1 = modules["\2"];', _EXPORT.sub(r"\1", source))
    return f'modules["{name}"] = (() => {{\n{body}\nreturn {{ {exported} }};\n}})();\n'
