"""Converts another client's MCP server to ponder's settings, with a variable for each secret."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from ponder.agents.files.validation import validate, wrong
from ponder.agents.setup.mcp_file import McpFile
from ponder.agents.setup.naming import unused, variable_holding
from ponder.agents.text.config_secrets import holds_secret, is_named_secret
from ponder.agents.tools.mcp.settings import McpSettings

_TYPES = ("stdio", "http", "streamable-http", "sse")
_OF_A_COMMAND = {"command", "args", "cwd", "env", "envFile"}
_OF_A_URL = {"url", "headers"}
_THEIR_REFERENCE = re.compile(r"\$\{(?:(\w+):(?!-))?([\w./-]+?)(?::-([^}]*))?\}")
_NOT_SECRET_START = re.compile(
    r"(--?[\w-]+=|[A-Z_]+=(?=[^=])|[\w-]+: ?(?=Bearer ))?(Bearer |Basic )?"
)


class Unsupported(Exception):
    """The server is well formed, but ponder cannot run it. The message says why."""


class Server(NamedTuple):
    settings: McpSettings
    is_off: bool
    notes: list[str]
    """What the user still has to do, and what was left out."""


class EntryConverter:
    """Converts one of the file's entries. `variables` names the variable of each secret so far."""

    def __init__(self, file: McpFile, name: str, variables: dict[str, str]) -> None:
        self._file, self._name, self._variables = file, name, variables
        self._entry = {key: value for key, value in file.entries[name].items() if value is not None}
        self._known_secrets = _named_secrets(file)
        self._notes: list[str] = []

    def convert(self) -> Server:
        entry, name = self._entry, self._name
        if bool(entry.get("command")) == bool(entry.get("url")):
            raise wrong(self._file.path, name, "needs either a command or a url.")
        if entry.get("type", "stdio") not in _TYPES:
            raise Unsupported("its type is none of stdio, http and sse")
        table = self._command_table() if entry.get("command") else self._url_table()
        read = {"type", "disabled", "enabled"} | (_OF_A_URL if "url" in table else _OF_A_COMMAND)
        if left_out := sorted(key for key in entry.keys() - read if entry[key] not in ([], {}, "")):
            self._notes.append(f"Left out of {name}: {', '.join(left_out)}.")
        is_off = bool(entry.get("disabled")) or entry.get("enabled") is False
        if is_off:
            self._notes.append(f"{name} is disabled, so it is commented out.")
        elif is_off := bool(entry.get("sandboxEnabled")):
            self._notes.append(f"{name} is commented out, as ponder would run it with no sandbox.")
        settings = validate(McpSettings, table, str(self._file.path), name)
        return Server(settings, is_off, list(dict.fromkeys(self._notes)))

    def _command_table(self) -> dict[str, Any]:
        entry, env = self._entry, self._pairs("env")
        if not isinstance(args := entry.get("args", []), list):
            raise wrong(self._file.path, f"{self._name}.args", "should be a list.")
        # A program such as mcp-remote fills in `${NAME}` in its arguments from its own `env`.
        own = [name for name, value in env.items() if f"${{{name}" not in value]
        table: dict[str, Any] = {"command": self._value("command", entry["command"]), "args": []}
        for index, arg in enumerate(args):
            before = str(args[index - 1]) if index else ""
            is_flags_value = re.fullmatch(r"--?[\w-]+", before) and not str(arg).startswith("-")
            label = before if is_flags_value else ""
            table["args"].append(self._value(f"args[{index}]", arg, label, own))
        # Relative paths in the arguments would otherwise be read from the config's folder.
        table["cwd"] = self._path("cwd")
        table["env"] = {key: self._value(f"env.{key}", value, key) for key, value in env.items()}
        if "envFile" in entry:
            table["env_file"] = self._path("envFile")
        return table

    def _path(self, key: str) -> str:
        path = self._value(key, self._entry.get(key, ""))
        return path if path.startswith(("~", "$")) else str(self._file.project / path)

    def _url_table(self) -> dict[str, Any]:
        url = self._text("url", self._entry["url"])
        if url.startswith(("unix:", "pipe:", "ws:", "wss:")):
            raise Unsupported("its url is not http or https")
        if not url.startswith(("http://", "https://", "${")):
            raise wrong(
                self._file.path, f"{self._name}.url", "must start with http:// or https://."
            )
        guess = "sse" if url.partition("?")[0].rstrip("/").endswith("/sse") else "http"
        headers = self._pairs("headers").items()
        return {
            "url": self._value("url", url),
            "transport": "sse" if self._entry.get("type", guess) == "sse" else "http",
            "headers": {key: self._value(f"headers.{key}", value, key) for key, value in headers},
        }

    def _pairs(self, key: str) -> dict[str, str]:
        if not isinstance(pairs := self._entry.get(key, {}), dict):
            raise wrong(self._file.path, f"{self._name}.{key}", "should be an object.")
        given = {name: value for name, value in pairs.items() if value is not None}
        if unset := ", ".join(name for name in pairs if name not in given):
            self._notes.append(f"Left out of the {key} of {self._name}, being null: {unset}.")
        return {name: self._text(f"{key}.{name}", value) for name, value in given.items()}

    def _text(self, key: str, value: Any) -> str:
        if isinstance(value, list | dict | None):
            raise wrong(self._file.path, f"{self._name}.{key}", "should be text.")
        return str(value).lower() if isinstance(value, bool) else str(value)

    def _value(self, key: str, value: Any, label: str = "", own: Collection[str] = ()) -> str:
        """The value at `key`, in ponder's form. `label` is its variable, header or flag."""
        text = self._text(key, value)
        written_out = _THEIR_REFERENCE.sub("", text)
        is_below_a_folder = text.startswith(("${workspaceFolder}", "${userHome}"))
        if not holds_secret(label, "." * is_below_a_folder + written_out, self._known_secrets):
            return _THEIR_REFERENCE.sub(lambda found: self._reference(found, label, own), text)
        start = match[0] if (match := _NOT_SECRET_START.match(text)) else ""
        if holds_secret("", re.sub(r"Bearer|Basic", "", start), self._known_secrets):
            start = ""
        secret = text.removeprefix(start)
        if secret not in self._variables:
            name = label or start.partition("=")[0].partition(":")[0] or key.partition("[")[0]
            self._variables[secret] = variable_holding(secret) or self._new_variable(name)
        if (variable := self._variables[secret]) not in os.environ:
            part = f', after "{start.strip()}"' if start else ""
            self._notes.append(f"Set {variable} to the value of {self._name}.{key}{part}.")
        return f"{start}${{env:{variable}}}"

    def _reference(self, found: re.Match[str], label: str, own: Collection[str]) -> str:
        kind, name, default = found.groups()
        project = self._file.project
        fixed = {"workspaceFolder": project, "workspaceFolderBasename": project.name}
        fixed |= {"userHome": Path.home(), "pathSeparator": os.sep, "/": os.sep}
        if kind is None and name in fixed:
            return str(fixed[name])
        if kind in ("config", "command", "workspaceFolder"):
            raise Unsupported(f"only its editor can fill in ${{{kind}:{name}}}")
        if kind == "input":
            name = _in_capitals(name)
        elif kind not in (None, "env") or not name.isidentifier() or (not kind and name in own):
            return found[0]
        if default and any(holds_secret(n, default, self._known_secrets) for n in (name, label)):
            self._notes.append(f"The default of {name} may be a secret, and was left out.")
            default = None
        if default is None and name not in os.environ:
            self._notes.append(f"Set {name}, which {self._name} needs.")
        return f"${{env:{name}}}" if default is None else f"${{env:{name}:-{default}}}"

    def _new_variable(self, label: str) -> str:
        """A name such as `GITHUB_TOKEN`. Its ending makes ponder blank the value out as a key."""
        server, name = _in_capitals(self._name), _in_capitals(label)
        name = name if name.startswith(server) else f"{server}_{name}"
        endings = ("API_KEY", "TOKEN", "SECRET", "PASSWORD")
        ending = next((each for each in endings if name.endswith(f"_{each}")), "SECRET")
        taken = [*os.environ, *self._variables.values()]
        stems = [each.removesuffix(f"_{ending}") for each in taken if each.endswith(f"_{ending}")]
        return f"{unused(name.removesuffix(f'_{ending}'), '_', stems)}_{ending}"


def _in_capitals(name: str) -> str:
    words = re.sub(r"[^A-Z0-9]+", "_", name.upper()).strip("_")
    return words if words.isidentifier() else f"MCP_{words}".rstrip("_")


def _named_secrets(file: McpFile) -> list[str]:
    """The values that some `env` or header marks as secret, and so are secret anywhere."""
    tables = (entry.get(key) for entry in file.entries.values() for key in ("env", "headers"))
    return [
        value.removeprefix("Bearer ")
        for table in tables
        if isinstance(table, dict)
        for name, value in table.items()
        if isinstance(value, str) and "${" not in value and is_named_secret(name, value)
    ]
