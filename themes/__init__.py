"""Colour themes: one TOML file each, beside this loader."""

import tomllib
from importlib.resources import files
from typing import Annotated

from pydantic import BaseModel, Field

Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]


class Colours(BaseModel, extra="forbid", frozen=True):
    background: Colour
    surface: Colour
    border: Colour
    text: Colour
    muted: Colour
    primary: Colour
    accent: Colour
    success: Colour
    warning: Colour
    error: Colour


class Syntax(BaseModel, extra="forbid", frozen=True):
    keyword: Colour
    name: Colour
    string: Colour
    number: Colour
    comment: Colour


class Theme(BaseModel, extra="forbid", frozen=True):
    name: str
    dark: bool
    colours: Colours
    syntax: Syntax


def load_themes() -> dict[str, Theme]:
    themes = [
        Theme(name=file.name.removesuffix(".toml"), **tomllib.loads(file.read_text("utf-8")))
        for file in files(__name__).iterdir()
        if file.name.endswith(".toml")
    ]
    return {theme.name: theme for theme in sorted(themes, key=lambda theme: theme.name)}
