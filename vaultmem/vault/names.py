"""What the vault's files are called, and how notes refer to each other."""

from __future__ import annotations

import re
from datetime import datetime
from hashlib import sha256
from unicodedata import normalize

from vaultmem import places

MEMORIES = "memories"
FORGOTTEN = "forgotten"
SESSIONS = "sessions"
ARCHIVE = "archive"
SUMMARIES = "summaries"
REPORTS = "reports"
DECISIONS_PAGE = "long_term/decisions.md"
HOME_PAGE = "Home.md"
GENERATED = (f"{SUMMARIES}/", DECISIONS_PAGE, HOME_PAGE)
MANIFEST = "vault.yaml"

SLUG_BYTES = 60
_ENDING_ID = re.compile(r"(?:^|[^0-9a-z])(m-[0-9a-z]{10})$")


def slug(title: str) -> str:
    """Lower-case words and hyphens: legal on every system, and short in any script."""
    whole = "-".join(
        re.findall(r"[^\W_]+", normalize("NFKC", title[:400]).lower().replace("'", ""))
    )
    cut = whole.encode()[:SLUG_BYTES].decode(errors="ignore")
    if cut != whole and "-" in cut[len(cut) // 2 :]:
        cut = cut.rpartition("-")[0]
    return cut or "note"


def memory_path(title: str, memory_id: str) -> str:
    return f"{MEMORIES}/{slug(title)}-{memory_id}.md"


def session_path(began: datetime, title: str) -> str:
    return f"{SESSIONS}/{began.astimezone():%Y-%m-%d/%H%M}-{slug(title)}.md"


def stem(path: str) -> str:
    name = normalize("NFC", path.rpartition("/")[2])
    return name[:-3] if name.lower().endswith(".md") else name


def link(path: str) -> str:
    return f"[[{stem(path)}]]"


def link_target(text: str) -> str:
    """The file name in `[[folder/name#heading|label]]`, or in a bare name or id."""
    return stem(re.split(r"[|#]", text.strip().strip("[]"))[0].strip())


def id_ending(name: str) -> str | None:
    found = _ENDING_ID.search(name.lower())
    return found[1] if found else None


def derived_id(name: str) -> str:
    """The id of a note that has none of its own: the same on every device."""
    return places.spell_id("m", sha256(name.encode(errors="replace")).digest())
