"""Loads the names and filler values in `words.toml`."""

import tomllib
from importlib.resources import files

LISTS = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))


def word_list(section: str, name: str) -> tuple[str, ...]:
    return tuple(LISTS[section][name])


def word_lists(section: str) -> dict[str, tuple[str, ...]]:
    return {name: word_list(section, name) for name in LISTS[section]}
