"""XML whose elements know where they stand, so that an error can point at one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from xml.parsers import expat

from headrace.bounded import read_bounded
from headrace.diagnostics import CompileError, Location

SIZE_LIMIT_BYTES = 1 << 20


@dataclass
class Element:
    tag: str
    attributes: dict[str, str]
    location: Location
    children: list[Element] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def body(self) -> str:
        """The text between its tags."""
        return "".join(self.pieces)

    def all(self, *path: str) -> list[Element]:
        found = [self]
        for tag in path:
            found = [child for parent in found for child in parent.children if child.tag == tag]
        return found

    def one(self, *path: str) -> Element:
        found = self.all(*path)
        if len(found) != 1:
            location = found[1].location if found else self.location
            raise CompileError(location, f"<{self.tag}> needs exactly one <{path[-1]}>, and has {len(found)}")
        return found[0]

    def text(self, name: str = "value") -> str:
        if not self.attributes.get(name, "").strip():
            raise CompileError(self.location, f'<{self.tag}> needs {name}="..."')
        return self.attributes[name].strip()

    def identifier(self, name: str) -> str:
        text = self.text(name)
        if not (text.isascii() and text.replace("$", "_").isidentifier()):
            raise CompileError(self.location, f"{name} '{text}' of <{self.tag}> is not an identifier")
        return text

    def number(self, name: str = "value", least: int = 0, most: int = 1 << 24, default: int | None = None) -> int:
        if default is not None and name not in self.attributes:
            return default
        text = self.text(name)
        if not (text.isdecimal() and len(text) < 10 and least <= int(text) <= most):
            message = f"{name} of <{self.tag}> must be a whole number from {least} to {most}, not '{text}'"
            raise CompileError(self.location, message)
        return int(text)


def read_xml(path: Path, schema: Mapping[str, Sequence[str]]) -> Element:
    """The root element. `schema` gives the tags allowed in each tag, and as the root under "". Others may hold any."""
    data = read_bounded(path, SIZE_LIMIT_BYTES)
    parser = expat.ParserCreate()
    open_elements = [Element("", {}, Location(str(path), 1))]

    def here() -> Location:
        return Location(str(path), parser.CurrentLineNumber, parser.CurrentColumnNumber + 1)

    def start(tag: str, attributes: dict[str, str]) -> None:
        allowed = schema.get(open_elements[-1].tag)
        if allowed is not None and tag not in allowed:
            expected = " or ".join(f"<{each}>" for each in get_close_matches(tag, allowed, n=1) or allowed)
            raise CompileError(here(), f"<{tag}> does not belong here", expected and f"expected {expected}")
        open_elements.append(Element(tag, attributes, here()))
        open_elements[-2].children.append(open_elements[-1])

    def refuse_entity(*_: object) -> None:
        raise CompileError(here(), "this file may not declare entities")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_elements.pop()
    parser.CharacterDataHandler = lambda text: open_elements[-1].pieces.append(text)
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        location = Location(str(path), error.lineno, error.offset + 1)
        raise CompileError(location, f"malformed XML: {expat.ErrorString(error.code)}") from error
    except (LookupError, ValueError) as error:
        raise CompileError(here(), f"cannot decode this file: {error}", "save it as UTF-8") from error
    return open_elements[0].children[0]
