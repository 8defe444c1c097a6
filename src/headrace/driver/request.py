"""What a user asks for, by a command line or by the Python call."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """What the Python call says with its keywords. They overrule any flag."""

    output: str
    simulation: bool = False
    device: str = ""
    clock: str | None = None
    budget: str = ""


@dataclass(frozen=True)
class Request:
    words: tuple[str, ...]
    """The tool's name, then flags and files as the user gave them."""
    settings: Settings | None = None
