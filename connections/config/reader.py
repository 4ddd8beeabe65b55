"""Reads the connections file. A refusal lists every fault and quotes no value."""

import re
from pathlib import Path

import yaml
from django.core.exceptions import ImproperlyConfigured
from pydantic import ValidationError

from connections.addresses import is_segment
from connections.config.entries import SEGMENT, Config, path_segment

MAX_BYTES = 1024 * 1024
NULLS = ("~", "null")
PROPERTIES = "apaleoPropertyIds"
EXPECTED = {field.alias: field.description for field in Config.model_fields.values()}


def read(path: Path) -> dict[str, Config]:
    reader = Reader()
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as fault:
        raise ImproperlyConfigured(
            f'Cannot read the connections file "{path}": {fault.strerror}.'
        ) from None
    found = reader.parse(content)
    if reader.faults:
        joint = " " if len(reader.faults) == 1 else "\n  "
        raise ImproperlyConfigured(
            joint.join([f'The connections file "{path}" is refused:', *reader.faults])
        )
    return found


class Reader:
    """Works on YAML's nodes, where every value is still text and a repeated key still shows."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self.secret_owners: dict[str, str] = {}
        self.read_before: dict[yaml.Node, dict[str, yaml.Node]] = {}

    def parse(self, content: bytes) -> dict[str, Config]:
        if len(content) > MAX_BYTES:
            self.faults.append("it is larger than 1 MiB")
            return {}
        try:
            return self.connections(yaml.compose(content, yaml.BaseLoader))
        except yaml.MarkedYAMLError as fault:
            marks = filter(None, [fault.context_mark, fault.problem_mark])
            lines = sorted({mark.line + 1 for mark in marks})
            self.faults.append(
                f"line {' or '.join(map(str, lines))} is not valid YAML; indent with spaces, "
                "and quote a value that holds ': ' or starts with punctuation"
            )
        except (yaml.YAMLError, ValueError, OverflowError):
            self.faults.append("it is not plain text in UTF-8; save it in that encoding")
        except RecursionError:
            self.faults.append("it is nested too deeply")
        return {}

    def connections(self, root: yaml.Node | None) -> dict[str, Config]:
        top = self.members(root, "the top level")
        self.faults += [
            f"the top level: {shown(key, node)} is unknown"
            for key, node in top.items()
            if key != "connections"
        ]
        entries = self.members(top.get("connections"), "connections")
        if not isinstance(top.get("connections"), yaml.MappingNode):
            self.faults.append("it needs `connections:` with named connections below, or `{}`")
        if "engineBaseUrl" in entries:
            self.faults.append("connections: the fields need a connection's name above them")
            return {}
        found = {name: self.connection(name, node) for name, node in entries.items()}
        return {name: config for name, config in found.items() if config}

    def connection(self, name: str, node: yaml.Node) -> Config | None:
        try:
            where = path_segment(name)
        except ValueError:
            where = f"the connection at line {line(node)}"
            self.faults.append(f"{where}: its name must be {SEGMENT}")
        fields = self.members(node, where)
        values = {key: plain(value) for key, value in fields.items()}
        if values.get(PROPERTIES) in ("", *NULLS):
            values[PROPERTIES] = []
        faults = {key: "is blank" for key, value in values.items() if value == ""}
        faults |= {
            key: "starts with !, which YAML would drop; put it in quotes"
            for key, value in fields.items()
            if is_tagged(value)
        }
        if isinstance(secret := values.get("webhookSecret"), str) and secret:
            owner = self.secret_owners.setdefault(secret, where)
            if secret.lower() in NULLS or secret.startswith("${"):
                faults["webhookSecret"] = "is a placeholder; the file is read as it stands"
            elif owner != where:
                faults["webhookSecret"] = f"is the same as that of {owner}"
        config = None
        try:
            config = Config.model_validate({k: v for k, v in values.items() if k in EXPECTED})
        except ValidationError as errors:
            for error in errors.errors():
                key = str(error["loc"][0])
                faults.setdefault(
                    key, f"must be {EXPECTED[key]}" if key in values else "is missing"
                )
        faults |= {key: "is unknown" for key in values if key not in EXPECTED}
        self.faults += [
            f"{where}: {key if key in EXPECTED else shown(key, fields[key])} {fault}"
            for key, fault in faults.items()
        ]
        return config

    def members(self, node: yaml.Node | None, where: str) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode):
            return {}
        if node not in self.read_before:
            own: dict[str, yaml.Node] = {}
            merged: dict[str, yaml.Node] = {}
            for key, value in node.value:
                name = key.value if isinstance(key, yaml.ScalarNode) else ""
                if name == "<<":
                    for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                        merged = self.members(source, where) | merged
                    continue
                if name in own:
                    named = where == "connections" and is_segment(name)
                    what = f"{name} (line {line(key)})" if named else shown(name, key)
                    self.faults.append(f"{where}: {what} appears twice")
                own[name] = value
            self.read_before[node] = merged | own
        return self.read_before[node]


def plain(node: yaml.Node) -> str | list[str | None] | None:
    if isinstance(node, yaml.SequenceNode):
        return [text(item) for item in node.value]
    return text(node)


def text(node: yaml.Node) -> str | None:
    """YAML keeps a no-break space that was pasted with an unquoted value."""
    if not isinstance(node, yaml.ScalarNode):
        return None
    return str(node.value if node.style and node.value.strip() else node.value.strip())


def is_tagged(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.tag != yaml.BaseLoader.DEFAULT_SCALAR_TAG


def shown(key: str, node: yaml.Node) -> str:
    """A slip such as `secret:value` turns a value into a key, so only a plain word is named."""
    word = key if re.fullmatch(r"[A-Za-z][a-z]+([A-Z_-][A-Za-z][a-z]*){0,4}", key) else "the entry"
    return f"{word} (line {line(node)})"


def line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
