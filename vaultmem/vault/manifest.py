"""vault.yaml: what a vault says about itself. It may come from a remote, so it has no settings."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from vaultmem.config import Language
from vaultmem.errors import VaultmemError
from vaultmem.vault import names

FORMAT = 1
Kind = Literal["project", "personal", "team"]
#: The file is flat, and every command reads it: importing a YAML parser would double a quick one.
_LINE = re.compile(r"""^(\w+):[ \t]*["']?([\w.-]+)""", re.M)


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    id: Annotated[str, msgspec.Meta(pattern=r"^v-[0-9a-z]{10}$")]
    language: Language = "en"
    #: Set at the first sync, so that vaults of different kinds never meet on one remote.
    kind: Kind = "project"
    #: Grows with each purge, which rewrites history.
    epoch: int = 0
    #: Keys what the next purge leaves for other clones, and is erased from history by it.
    salt: str = ""


def read(root: Path) -> Manifest:
    return parse((root / names.MANIFEST).read_bytes(), root)


def parse(data: bytes, where: object) -> Manifest:
    keys = dict(_LINE.findall(data.decode("utf-8-sig", errors="replace").lower()))
    if keys.get("format", "").isdecimal() and int(keys["format"][:9]) > FORMAT:
        raise VaultmemError(
            f"The vault at {where} has format {keys['format']}, which is newer than this "
            f"vaultmem reads ({FORMAT}). Nothing was changed.",
            hint="Upgrade vaultmem.",
        )
    try:
        return msgspec.convert(keys, Manifest, strict=False)
    except msgspec.ValidationError as error:
        raise VaultmemError(
            f"Could not read vault.yaml at {where}: {error}.",
            hint="Restore it with `git checkout -- vault.yaml` in the vault.",
        ) from None


def write(manifest: Manifest) -> str:
    keys = msgspec.structs.asdict(manifest).items()
    return "".join(f"{key}: {value}\n" for key, value in keys if value not in ("project", ""))
