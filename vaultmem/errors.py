"""The one exception that front ends show to people."""


class VaultmemError(Exception):
    """Says what happened and what is safe; `hint` says what to do. Never quotes a secret."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    @property
    def text(self) -> str:
        """The message and the hint on one line."""
        return f"{self.message} {self.hint}".strip()


class VaultBusy(VaultmemError):
    """Another writer is at work, and trying again later will do."""


def explain(error: BaseException, lead: str = "") -> VaultmemError:
    """Word any failure for a person, after `lead`, which says what did not happen."""
    if lead:
        cause = explain(error)
        return VaultmemError(f"{lead} {cause.message}", cause.hint)
    if isinstance(error, VaultmemError):
        return error
    if isinstance(error, OSError):
        return VaultmemError(
            f"Could not use {error.filename or 'a file'}: {error.strerror or error}.",
            hint="Check the path, its permissions and the free disk space, then try again.",
        )
    # SQLite words its failures without the data. It is known by name, so hooks need not load it.
    if type(error).__module__ == "sqlite3":
        return VaultmemError(
            f"Could not use the journal or the catalog: {error}.",
            hint="Check the permissions and the free disk space of the vaultmem home.",
        )
    # Anything else may quote the user's text, so it is only named.
    return VaultmemError(
        f"Unexpected {type(error).__name__}.",
        hint="Set VAULTMEM_DEBUG=1 for a traceback, and report it. "
        "`vaultmem capture` runs a background job again.",
    )
