"""Loads the word lists in `words.toml`."""

import tomllib
from importlib.resources import files

LISTS = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))


def word_list(section: str, name: str) -> frozenset[str]:
    return frozenset(LISTS[section][name].split())


def word_lists(section: str) -> dict[str, frozenset[str]]:
    return {name: word_list(section, name) for name in LISTS[section]}
