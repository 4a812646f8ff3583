"""Read and change the settings of this project, or of all."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from vaultmem import config, places, projects, snapshot
from vaultmem.errors import VaultmemError
from vaultmem.files import write_file


class Setting(NamedTuple):
    key: str
    value: Any
    #: The layer that the value comes from.
    source: str
    #: A higher layer hides the value that was just set.
    overridden: bool = False

    @property
    def shown(self) -> str:
        is_text = isinstance(self.value, str) and self.value
        return str(self.value) if is_text else msgspec.json.encode(self.value).decode()


def current(key: str | None = None) -> list[Setting]:
    """The settings in force in the current folder, or the one named."""
    project = projects.find(os.getcwd())
    layers = {
        "the environment": snapshot.from_environment(),
        "this project": project.settings if project else {},
        "config.yaml": config.file_values(),
    }
    values = config.layered(project)
    found = []
    for name in [config.known_key(key)] if key else config.FIELDS:
        value = getattr(config.resolve({name: values[name]} if name in values else {}), name)
        source = "default"
        for place, layer in layers.items():
            # Privacy mode may come from a lower layer than the first that names it.
            if name in layer and config.check(name, layer[name]) == value:
                source = place
                break
        found.append(Setting(name, value, source))
    return found


def change(key: str, typed: Sequence[str], for_all: bool = False) -> Setting:
    """Set `key`, or unset it if nothing was typed. Outside a project it goes to config.yaml."""
    key = config.known_key(key)
    value = None
    if typed:
        value = config.check_saved(key, typed[0] if len(typed) == 1 else list(typed))
    project = None if for_all else projects.find(os.getcwd())
    if project:
        kept = {name: old for name, old in project.settings.items() if name != key}
        project.change(settings=kept | ({key: value} if typed else {}))
    else:
        _write_file(key, value)
    [now] = current(key)
    return now._replace(overridden=bool(typed) and msgspec.to_builtins(now.value) != value)


def _write_file(key: str, value: Any) -> None:
    """Change one key of config.yaml. The owner's comments and order stay."""
    from vaultmem.vault.markdown import UnreadableNote
    from vaultmem.vault.patch import patch_yaml, spell

    path = Path(snapshot.config_path()).resolve()
    text = path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""
    spelled = None
    if value is not None:
        spelled = str(value) if isinstance(value, float) else spell(value)
    try:
        text = patch_yaml(text, {key.replace("_", "-"): None, key: spelled})
    except UnreadableNote as error:
        raise VaultmemError(f"Could not change {path}: {error}.", "Edit it by hand.") from None
    places.make_home()
    write_file(path, text.encode(errors="surrogateescape"))
