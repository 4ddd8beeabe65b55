"""Reads the connections file. A refusal lists every fault and quotes no value."""

import re
from pathlib import Path

import yaml
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from pydantic import ValidationError

from connections.addresses import is_segment
from connections.config.credentials import FORMS, Unusable, from_file, from_variable
from connections.config.entries import SEGMENT, Config, path_segment

MAX_BYTES = 1024 * 1024
NULLS = ("~", "null")
PROPERTIES = "apaleoPropertyIds"
CREDENTIALS = ("engineApiKey", "apaleoClientId", "apaleoClientSecret", "webhookSecret", "readToken")
# Whoever knows one of these is let in, so none may open a second door.
DISTINCT = ("webhookSecret", "readToken")
# What a shell would expand, and a reference that quotes have turned into text.
MEANT_AS_REFERENCE = re.compile(r"^\$\{|\$\{\w+[^}]*\}|^\{\s*(env|file)\s*:")
EXPECTED = {field.alias: field.description for field in Config.model_fields.values()}


def read(path: Path) -> dict[str, Config]:
    reader = Reader(path.parent, settings.OPS_TOKEN)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as fault:
        raise ImproperlyConfigured(
            f'Cannot read the connections file "{path}": {fault.strerror}.'
        ) from None

    configs = reader.parse(content)
    if reader.faults:
        heading = f'The connections file "{path}" is refused:'
        separator = " " if len(reader.faults) == 1 else "\n  "
        raise ImproperlyConfigured(separator.join([heading, *reader.faults]))
    return configs


class Reader:
    """Works on YAML's nodes, where every value is still text and a repeated key still shows."""

    def __init__(self, folder: Path = Path(), ops_token: str = "") -> None:
        self.folder = folder
        self.ops_token = ops_token
        self.faults: list[str] = []
        self.secret_owners: dict[str, tuple[str, str]] = {}
        self.members_by_node: dict[yaml.Node, dict[str, yaml.Node]] = {}
        """Each mapping is read once, however many aliases refer to it."""

    def parse(self, content: bytes) -> dict[str, Config]:
        if len(content) > MAX_BYTES:
            self.faults.append("it is larger than 1 MiB")
            return {}
        try:
            return self.connections(yaml.compose(content, yaml.BaseLoader))
        except yaml.MarkedYAMLError as fault:
            self.faults.append(syntax_fault(fault))
        except (yaml.YAMLError, ValueError, OverflowError):
            self.faults.append("it is not plain text in UTF-8; save it in that encoding")
        except RecursionError:
            self.faults.append("it is nested too deeply")
        return {}

    def connections(self, root: yaml.Node | None) -> dict[str, Config]:
        top = self.members(root, "the top level")
        for key, node in top.items():
            if key != "connections":
                self.faults.append(f"the top level: {shown(key, node)} is unknown")

        entries = self.members(top.get("connections"), "connections")
        if not isinstance(top.get("connections"), yaml.MappingNode):
            self.faults.append("it needs `connections:` with named connections below, or `{}`")
        if "engineBaseUrl" in entries:
            self.faults.append("connections: the fields need a connection's name above them")
            return {}

        configs = {}
        for name, node in entries.items():
            if config := self.connection(name, node):
                configs[name] = config
        return configs

    def connection(self, name: str, node: yaml.Node) -> Config | None:
        try:
            where = path_segment(name)
        except ValueError:
            where = f"the connection at line {line(node)}"
            self.faults.append(f"{where}: its name must be {SEGMENT}")

        fields = self.members(node, where)
        values = {}
        faults = {}
        for key, field in fields.items():
            values[key] = plain(field)
            if key not in EXPECTED:
                faults[key] = "is unknown"
                continue
            try:
                values[key] = self.value(key, field, where)
            except Unusable as fault:
                faults[key] = str(fault)

        config = None
        known_values = {key: value for key, value in values.items() if key in EXPECTED}
        try:
            config = Config.model_validate(known_values)
        except ValidationError as errors:
            for error in errors.errors():
                key = str(error["loc"][0])
                if key in values:
                    faults.setdefault(key, f"must be {EXPECTED[key]}")
                else:
                    faults[key] = "is missing"

        for key, fault_text in faults.items():
            field_name = key if key in EXPECTED else shown(key, fields[key])
            self.faults.append(f"{where}: {field_name} {fault_text}")
        return config

    def value(self, key: str, field: yaml.Node, where: str) -> str | list[str | None] | None:
        if isinstance(field, yaml.ScalarNode) and field.tag != yaml.BaseLoader.DEFAULT_SCALAR_TAG:
            raise Unusable("starts with !, which YAML would drop; put it in quotes")
        value = plain(field)
        if key == PROPERTIES and value in ("", *NULLS):
            return []
        if value == "":
            raise Unusable("is blank")
        if key not in CREDENTIALS:
            return value

        secret = self.credential(field, f"{where}: {key}")
        self.check_secret(secret, where, key)
        return secret

    def credential(self, node: yaml.Node, where: str) -> str:
        if (typed := text(node)) is not None:
            if MEANT_AS_REFERENCE.search(typed):
                raise Unusable(f"is a placeholder, which is not expanded; write {FORMS} unquoted")
            return typed
        match [(form, text(value)) for form, value in self.members(node, where).items()]:
            case [("env", str(name))] if re.fullmatch(r"[\w.-]+", name):
                return from_variable(name).strip()
            case [("file", str(path))] if path:
                return from_file(path, self.folder).strip()
        raise Unusable(f"must be text, {FORMS}, with a space after the colon")

    def check_secret(self, secret: str, where: str, key: str) -> None:
        if secret.lower() in NULLS or re.fullmatch(r"\$\{.*\}", secret):
            raise Unusable("is a placeholder")
        if key == "readToken" and secret == self.ops_token:
            raise Unusable("is the same as the ops token")
        if key in DISTINCT:
            owner, field = self.secret_owners.setdefault(secret, (where, key))
            if (owner, field) != (where, key):
                what = "that" if field == key else f"the {field}"
                raise Unusable(f"is the same as {what} of {owner}")

    def members(self, node: yaml.Node | None, where: str) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode):
            return {}
        if node in self.members_by_node:
            return self.members_by_node[node]

        written: dict[str, yaml.Node] = {}
        inherited: dict[str, yaml.Node] = {}
        for key, value in node.value:
            name = key.value if isinstance(key, yaml.ScalarNode) else ""
            # YAML's merge key takes in one mapping, or a list of them. The first of those wins.
            if name == "<<":
                sources = value.value if isinstance(value, yaml.SequenceNode) else [value]
                for source in sources:
                    inherited = self.members(source, where) | inherited
                continue
            if name in written and where == "connections" and is_segment(name):
                self.faults.append(f"{where}: {name} (line {line(key)}) appears twice")
            elif name in written:
                self.faults.append(f"{where}: {shown(name, key)} appears twice")
            written[name] = value

        self.members_by_node[node] = inherited | written
        return self.members_by_node[node]


def syntax_fault(fault: yaml.MarkedYAMLError) -> str:
    """YAML's own message quotes the line. Pasting brings two faults that are hard to spot."""
    marks = list(filter(None, [fault.context_mark, fault.problem_mark]))
    lines = sorted({mark.line + 1 for mark in marks})
    file_lines = (marks[0].buffer or "").splitlines()
    line_above = max(lines[0] - 2, 0)
    near = "\n".join(file_lines[line_above : lines[-1]])

    advice = "indent with spaces, and quote a value that holds ': ' or starts with punctuation"
    if re.search(r"(^ *|:)\xa0", near, re.MULTILINE):
        advice = "there is a no-break space on it or just above, where a plain one is needed"
    elif "```" in near:
        advice = "take out the ``` that was pasted with it"
    return f"line {' or '.join(map(str, lines))} is not valid YAML; {advice}"


def plain(node: yaml.Node) -> str | list[str | None] | None:
    if isinstance(node, yaml.SequenceNode):
        return [text(item) for item in node.value]
    return text(node)


def text(node: yaml.Node) -> str | None:
    """YAML keeps a no-break space that was pasted with an unquoted value."""
    if not isinstance(node, yaml.ScalarNode):
        return None
    is_quoted = bool(node.style)
    if is_quoted and node.value.strip():
        return str(node.value)
    return str(node.value.strip())


def shown(key: str, node: yaml.Node) -> str:
    """A slip such as `secret:value` turns a value into a key, so only a plain word is named."""
    if re.fullmatch(r"[A-Za-z][a-z]+([A-Z_-][A-Za-z][a-z]*){0,4}", key):
        return f"{key} (line {line(node)})"
    return f"the entry (line {line(node)})"


def line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
