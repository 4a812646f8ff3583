"""The settings: their names, defaults and checks, and config.yaml."""

from __future__ import annotations

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import msgspec
from msgspec import Meta

from vaultmem import snapshot
from vaultmem.errors import VaultmemError, explain
from vaultmem.files import stamp
from vaultmem.projects import Project

Language = Literal["en", "zh"]
Count = Annotated[int, Meta(ge=0)]


class Level(StrEnum):
    EXPLICIT = "explicit"
    BALANCED = "balanced"
    AGGRESSIVE = "aggressive"


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Each key is described in docs/settings.md, and has a VAULTMEM_ variable."""

    summarizer: Literal["auto", "rules", "claude-code", "anthropic", "llama"] = "auto"
    summarizer_model: str = ""
    summarizer_timeout: Annotated[int, Meta(ge=1)] = 180
    session_window: Annotated[int, Meta(ge=1)] = 60
    daily_tokens: Count = 200_000
    llama_model: str = ""
    level: Level = Level.BALANCED
    approve_all: bool = False
    capture: bool = True
    local_only: bool = False
    redact_patterns: tuple[str, ...] = ()
    embedding_model: str = ""
    recall_limit: Annotated[int, Meta(ge=0, le=50)] = 5
    recall_threshold: Annotated[float, Meta(ge=0, le=1)] = 0.5
    brief_budget: Annotated[int, Meta(ge=500, le=100_000)] = 6000
    auto_prune: bool = False
    raw_days: Count = 30
    note_days: Count = 90
    share_to: Annotated[str, Meta(pattern=r"^(\w[\w-]{0,59})?$")] = ""
    collection: str = ""
    vault: str = ""


FIELDS = {field.name: field for field in msgspec.structs.fields(Settings)}
#: In config.yaml these would send every project's memories to one place.
SESSION_ONLY = ("vault", "collection")


def layered(project: Project | None, environment: bool = True) -> dict[str, Any]:
    """The settings that were chosen anywhere, unchecked: what a job carries."""
    return snapshot.layered(file_values(), project, environment)


def check_saved(key: str, value: object) -> Any:
    """Like `check`, for a value that is kept in a file, as JSON."""
    if key in SESSION_ONLY:
        raise VaultmemError(
            f"The setting {key} holds for one session only.",
            hint=f"Set {snapshot.PREFIX}{key.upper()}, or use `vaultmem init --vault DIR`.",
        )
    return msgspec.to_builtins(check(key, value))


def resolve(values: dict[str, Any]) -> Settings:
    checked = {key: check(key, value) for key, value in values.items() if key in FIELDS}
    checked["capture"] = snapshot.captures(values)
    return Settings(**checked)


def check(key: str, value: object) -> Any:
    """Turn what a person typed for `key` into its value."""
    field = FIELDS[key]
    if isinstance(value, str):
        value = _from_text(value.strip(), field.type)
    try:
        checked = msgspec.convert(value, field.type, strict=False)
        if key == "redact_patterns":
            for pattern in checked:
                re.compile(pattern)
    except (msgspec.ValidationError, re.error) as error:
        raise VaultmemError(
            f"The setting {key} cannot be {value!r}: {_expected(field.type) or error}.",
            hint=f"Correct it in {snapshot.config_path()}, in {snapshot.PREFIX}{key.upper()}, "
            f"or with `vaultmem config {key} VALUE`.",
        ) from None
    return checked


def file_values() -> dict[str, Any]:
    """What config.yaml sets. It is parsed only when it has changed."""
    values = snapshot.from_file()
    if values is None:
        file_stamp = stamp(snapshot.config_path())
        values = _parse(Path(snapshot.config_path()))
        snapshot.save(values, file_stamp)
    return values


def known_key(typed: str) -> str:
    """A mistyped name is refused: `local-onyl: true` must not pass for privacy mode."""
    key = re.sub(r"[- ]", "_", typed.strip().lower())
    if key not in FIELDS:
        from difflib import get_close_matches

        near = get_close_matches(key, FIELDS, n=1)
        hint = f"Did you mean {near[0]}?" if near else "`vaultmem config` lists the settings."
        raise VaultmemError(f"There is no setting named {typed[:60]!r}.", hint=hint)
    return key


def _parse(path: Path) -> dict[str, Any]:
    import yaml

    try:
        # Every scalar stays text here, so that `check` alone decides what "no" or "010" means.
        loaded = yaml.load(path.read_bytes(), Loader=yaml.BaseLoader) or {}
        if not isinstance(loaded, dict):
            raise VaultmemError("Expected lines of `key: value`.")
        typed = {known_key(key): value for key, value in loaded.items()}
        given = {key: value for key, value in typed.items() if value not in ("", "null", "~")}
        return {key: check_saved(key, value) for key, value in given.items()}
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else path
        cause = getattr(error, "problem", None) or "not YAML in UTF-8"
        raise VaultmemError(f"Could not read {where}: {cause}.", "Correct that file.") from None
    except VaultmemError as error:
        raise explain(error, f"Could not read {path}.") from None


def _from_text(text: str, kind: Any) -> object:
    if kind is bool and text.lower() in snapshot.YES + snapshot.NO:
        return snapshot.is_on(text)
    if kind == tuple[str, ...]:
        return [text] if text else []
    if re.fullmatch(r"\d{1,3}([,_ ]\d{3})+", text) and kind == Count:
        return re.sub(r"\D", "", text)
    return text.lower() if _expected(kind) else text


def _expected(kind: Any) -> str:
    """What to tell a person about a setting that has a few values to choose from."""
    if kind is bool:
        return "choose true or false"
    if kind is Level or get_origin(kind) is Literal:
        return f"choose from {', '.join(get_args(kind) or Level)}"
    return ""
