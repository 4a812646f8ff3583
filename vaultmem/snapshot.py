"""Settings as hooks see them: layered but unchecked, with config.yaml read from a JSON copy."""

from __future__ import annotations

import os

from vaultmem import places
from vaultmem.files import read_json, stamp, write_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vaultmem.projects import Project

PREFIX = "VAULTMEM_"
ALIASES = {
    "CLAUDE_MEM_MEMORY_DIR": "vault",
    "CLAUDE_MEM_LOCAL_MODE": "local_only",
    "CLAUDE_MEM_SESSION_WINDOW": "session_window",
}
#: The fields of config.Settings. Jobs save their settings, so no other variable may be taken in.
KEYS = (
    *("summarizer", "summarizer_model", "summarizer_timeout", "session_window", "daily_tokens"),
    *("llama_model", "level", "approve_all", "capture", "local_only", "redact_patterns"),
    *("embedding_model", "recall_limit", "recall_threshold", "brief_budget", "auto_prune"),
    *("raw_days", "note_days", "share_to", "collection", "vault"),
)
YES, NO = ("1", "true", "yes", "on", "y"), ("0", "false", "no", "off", "n")


def config_path() -> str:
    return places.home("config.yaml")


def from_file() -> dict[str, Any] | None:
    """What config.yaml says, or None if it has changed since `save`."""
    current = stamp(config_path())
    if not current:
        return {}
    copy = read_json(places.home("state", "config.json"))
    return copy.get("values") if copy.get("stamp") == current else None


def save(values: dict[str, Any], file_stamp: str) -> None:
    write_json(places.home("state", "config.json"), {"stamp": file_stamp, "values": values})


def from_environment() -> dict[str, Any]:
    aliased = {key: os.environ[name] for name, key in ALIASES.items() if os.environ.get(name)}
    own = {key: value for key in KEYS if (value := os.environ.get(PREFIX + key.upper()))}
    values: dict[str, Any] = {**aliased, **own}
    if is_on(aliased.get("local_only")):  # Either name turns it on, and neither turns it off.
        values["local_only"] = True
    if "vault" in values:  # A job runs in another folder than the session that queued it.
        values["vault"] = os.path.abspath(os.path.expanduser(values["vault"]))
    return values


def layered(
    file_values: dict[str, Any], project: Project | None, environment: bool = True
) -> dict[str, Any]:
    """Environment over project over file, except that no layer can turn privacy mode off."""
    layers = [file_values, project.settings if project else {}]
    layers += [from_environment()] if environment else []
    values = {key: value for layer in layers for key, value in layer.items()}
    if any(is_on(layer.get("local_only")) for layer in layers):
        values["local_only"] = True
    if project and project.paused:
        values["paused"] = True
    return values


def captures(values: dict[str, Any]) -> bool:
    """A value that is not a clear yes turns capture off: a typing mistake must not record."""
    return is_on(values.get("capture", True)) and not values.get("paused")


def is_on(value: object) -> bool:
    return str(value).strip().lower() in YES
