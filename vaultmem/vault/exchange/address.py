"""A remote's address: which are allowed, how one is shown, and when two are the same."""

from __future__ import annotations

import os
import re
from urllib.parse import unquote

from vaultmem.errors import VaultmemError

PROTOCOLS = ("https", "http", "ssh", "git", "file")

_URL = re.compile(r"([a-z][\w+.-]*)://(?:([^/]*)@)?([^/?#]*)([^?#]*)(.*)", re.I | re.S)
#: host:path, as scp writes it. One letter before the colon is a Windows drive.
_SCP = re.compile(r"(?:([^/@]+)@)?([^/\\:@]{2,}|\[[^]]+]):(.*)", re.S)


def checked(typed: str) -> str:
    """The address to keep. A path is made absolute, since the worker runs in another folder."""
    url = typed.strip()
    full = _URL.fullmatch(url)
    login, host, _ = _parts(url)
    is_option = any(unquote(part).lstrip("[").startswith("-") for part in (url, login, host))
    is_program = re.match(r"[\w+.-]*::", url) or (full and full[1].lower() not in PROTOCOLS)
    # With a bare / ? or # in a password, git would take a part of it for the host, and print it.
    is_torn = full and full[1] != "file" and not re.fullmatch(r"(\[.*]|[^:]+)(:\d*)?", full[3])
    if not url or len(url) > 2000 or not url.isprintable() or is_option or is_program or is_torn:
        raise VaultmemError(
            "That is not the address of a git repository.",
            hint="Give an https:// or ssh:// URL, user@host:path, or a folder. "
            "Percent-encode the punctuation in a password.",
        )
    return url if full or host else os.path.abspath(os.path.expanduser(url))


def protocol(url: str) -> str:
    if full := _URL.fullmatch(url):
        return full[1].lower()
    return "ssh" if _SCP.fullmatch(url) else "file"


def folder(url: str) -> str | None:
    """Where the repository is, if it is on this machine."""
    if protocol(url) != "file":
        return None
    full = _URL.fullmatch(url)
    return unquote(full[4]) if full else url


def shown(url: str) -> str:
    """`url` without what may be a credential. Over HTTP, a token often stands as the user."""
    if full := _URL.fullmatch(url):
        user = (full[2] or "").partition(":")[0] if protocol(url) == "ssh" else ""
        return f"{full[1]}://{user}{'@' if user else ''}{full[3]}{full[4]}"
    return url


def scrubbed(text: str, url: str) -> str:
    """What git said, without the credentials in `url`."""
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    if full := _URL.fullmatch(url):
        user, _, password = (full[2] or "").partition(":")
        token = user if protocol(url) != "ssh" and len(user) >= 16 else ""
        for secret in filter(None, (full[5], password, unquote(password), token)):
            text = text.replace(secret, "***")
    return text


def place(url: str) -> str:
    """The same for every way to write one repository's address."""
    if local := folder(url):
        return os.path.realpath(local).removesuffix(".git").rstrip("/\\")
    _, host, path = _parts(url)
    host, path = re.sub(r":\d*$", "", host), unquote(path).strip("/").removesuffix(".git")
    return f"{host}/{path}".lower()


def _parts(url: str) -> tuple[str, str, str]:
    """Its login, host and path. A folder has only the last."""
    if full := _URL.fullmatch(url):
        return full[2] or "", full[3], full[4]
    if short := _SCP.fullmatch(url):
        return short[1] or "", short[2], short[3]
    return "", "", url
