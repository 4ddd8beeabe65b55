"""Checks requests and answers against the vendors' contracts, found through CONTRACTS_DIR.

Every check raises AssertionError. A path may carry a query string; a body is bytes or parsed JSON.
"""

import json
import os
import re
from copy import deepcopy
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml
from jsonschema import Draft4Validator, Draft202012Validator, FormatChecker
from jsonschema.exceptions import best_match

from guestgraph_apaleo.sandbox.clock import read_instant

needs_contracts = pytest.mark.skipif(
    not os.environ.get("CONTRACTS_DIR"), reason="CONTRACTS_DIR is not set"
)

# The identity, account and webhook APIs are not among the contracts.
UNDESCRIBED = ("/connect/", "/account/", "/v1/subscriptions")
FORMATS = FormatChecker(["date", "uuid"])


@FORMATS.checks("date-time")
def _is_instant(value):
    return not isinstance(value, str) or read_instant(value) is not None


def check_apaleo_request(request):
    if not request.path.startswith(UNDESCRIBED):
        _check_request(_swagger(request.path.split("/")[1]), request)


def check_apaleo_answer(method, path, status, body):
    if not path.startswith(UNDESCRIBED):
        check_openapi_answer(_swagger(path.split("/")[1]), method, path, status, body)


def check_engine_request(request):
    _check_request(_engine(), request)
    assert request.headers.get("X-API-Key"), "X-API-Key is missing"


def check_engine_answer(method, path, status, body):
    check_openapi_answer(_engine(), method, path, status, body)


def check_openapi_answer(document, method, path, status, body):
    """For Swagger 2.0, OpenAPI 3.0 and OpenAPI 3.1."""
    operation, _ = _operation(document, method, path)
    responses = {str(code): response for code, response in operation["responses"].items()}
    listed = [code for code in (str(status), f"{status // 100}XX", "default") if code in responses]
    assert listed, f"{method} {path} never answers {status}"
    schema = _json_schema(_resolved(document, responses[listed[0]]))
    if schema is not None:
        _validate(document, schema, _parsed(body), f"The {status} of {method} {path}")


def swagger_examples():
    """The reservations and the bookings that Apaleo gives as examples, one for each id."""
    models = _swagger("booking")["definitions"]

    def examples(kind, plural):
        found = [*models[f"{kind}ListModel"]["example"][plural], models[f"{kind}Model"]["example"]]
        return deepcopy(list({example["id"]: example for example in found}.values()))

    return examples("Reservation", "reservations"), examples("Booking", "bookings")


def _read(name):
    directory = os.environ.get("CONTRACTS_DIR")
    if not directory:
        pytest.skip("CONTRACTS_DIR is not set")
    return (Path(directory) / name).read_text(encoding="utf-8-sig")


@cache
def _swagger(api):
    assert api in ("booking", "inventory"), f"Apaleo has no /{api} among the contracts"
    return json.loads(_read(f"apaleo-{api}-v1.json"))


@cache
def _engine():
    """Adds sourceObject, which the engine reads but its contract omits, and forbids the rest."""
    document = yaml.safe_load(_read("engine-openapi.yaml"))
    record = document["components"]["schemas"]["IngestRecord"]
    text = {"type": "string"}
    record["additionalProperties"] = False
    record["properties"]["sourceObject"] = {
        "type": "object",
        "required": ["type", "id", "role"],
        "additionalProperties": False,
        "properties": {
            **dict.fromkeys(("type", "id", "version", "businessStart", "businessEnd"), text),
            "role": {"$ref": "#/components/schemas/ObjectRole"},
            "position": {"type": "integer", "minimum": 0},
        },
    }
    return document


def _operation(document, method, path):
    path = path.partition("?")[0]
    prefixes = ["", *(urlsplit(s["url"]).path.rstrip("/") for s in document.get("servers", []))]
    # A literal path wins over a template that also fits.
    for template in sorted(document["paths"], key=lambda template: template.count("{")):
        pattern = "[^/]+".join(map(re.escape, re.split(r"\{[^}]*\}", template)))
        item = document["paths"][template]
        fits = any(re.fullmatch(re.escape(prefix) + pattern, path) for prefix in prefixes)
        if fits and method.lower() in item:
            operation = item[method.lower()]
            parameters = item.get("parameters", []) + operation.get("parameters", [])
            return operation, [_resolved(document, parameter) for parameter in parameters]
    raise AssertionError(f"The contract has no {method} {path}")


def _check_request(document, request):
    operation, parameters = _operation(document, request.method, request.path)
    label = f"{request.method} {request.path}"
    declared = {p["name"]: p for p in parameters if p["in"] == "query"}
    for name, parameter in declared.items():
        assert name in request.query or not parameter.get("required"), f"{label} lacks {name}"
    for name, text in request.query.items():
        assert name in declared, f"{label} takes no {name}"
        schema = {k: v for k, v in declared[name].items() if k != "required"}
        schema = schema.get("schema", schema)
        _validate(document, schema, _typed(schema, text), f"{name} of {label}")
    schema = _json_schema(_resolved(document, operation.get("requestBody", {})))
    if schema is None:
        assert not request.body, f"{label} takes no body"
    else:
        assert "json" in request.headers.get("Content-Type", ""), f"{label} takes JSON"
        _validate(document, schema, request.json(), f"The body of {label}")


def _typed(schema, text):
    match schema.get("type"):
        case "array":
            return [_typed(schema["items"], item) for item in text.split(",")]
        case "integer" if text.isdecimal():
            return int(text)
        case "boolean":
            return {"true": True, "false": False}.get(text, text)
    return text


def _resolved(document, node):
    while "$ref" in node:
        parts = node["$ref"].split("/")[1:]
        node = document
        for part in parts:
            node = node[part]
    return node


def _json_schema(message):
    media = [body for kind, body in message.get("content", {}).items() if "json" in kind]
    return (media[0] if media else message).get("schema")


def _parsed(body):
    if not isinstance(body, bytes | str):
        return body
    assert body, "The body is empty"
    return json.loads(body)


def _with_nulls(node):
    """Turns OpenAPI 3.0's `nullable` into JSON Schema."""
    if isinstance(node, list):
        return [_with_nulls(item) for item in node]
    if not isinstance(node, dict):
        return node
    converted = {key: _with_nulls(value) for key, value in node.items()}
    return {"anyOf": [{"type": "null"}, converted]} if node.get("nullable") is True else converted


def _validate(document, schema, instance, label):
    version = str(document.get("openapi", "2.0"))
    root = {"allOf": [schema], **{k: document.get(k, {}) for k in ("definitions", "components")}}
    if version.startswith("3.0"):
        root = _with_nulls(root)
    dialect = Draft202012Validator if version.startswith("3.1") else Draft4Validator
    error = best_match(dialect(root, format_checker=FORMATS).iter_errors(instance))
    if error:
        raise AssertionError(f"{label}, at {error.json_path}: {error.message[:300]}")
