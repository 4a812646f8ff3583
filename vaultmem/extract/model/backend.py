"""What a back end does: take one prompt, and give one reply or a named failure."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

from vaultmem.errors import VaultmemError
from vaultmem.redact import redact

RETRY = "Run `vaultmem capture` to try again. What the rules found is kept meanwhile."


class Prompt(NamedTuple):
    instructions: str
    material: str
    schema: dict[str, Any]


class Reply(NamedTuple):
    #: JSON, if the model kept to the schema.
    text: str
    #: Read and written, as the provider counted them.
    tokens: int


class Backend(Protocol):
    #: Its name in the `summarizer` setting.
    name: str
    model: str
    #: Whether the prompt leaves this machine.
    is_cloud: bool
    #: Tokens of new turns that one call may carry.
    room: int

    @property
    def payer(self) -> str:
        """Reads well after "paid by"."""

    def prepare(self) -> None:
        """Raise Unavailable if a call cannot even begin."""

    def ask(self, prompt: Prompt) -> Reply: ...


class CallFailed(VaultmemError):
    def __init__(self, message: str, hint: str = RETRY, tokens: int | None = None) -> None:
        """`tokens` is what the call cost, if that is known."""
        super().__init__(message, hint)
        self.tokens = tokens


class Unavailable(CallFailed):
    """The fault is not in these turns, so no other turns would fare better."""

    def __init__(self, message: str, hint: str = RETRY) -> None:
        super().__init__(message, hint, tokens=0)


class Nonsense(CallFailed):
    def __init__(self, message: str, tokens: int | None = None) -> None:
        hint = "If it goes on, choose a larger model with `vaultmem config summarizer_model NAME` "
        super().__init__(message, hint + "(for llama.cpp, `llama_model`).", tokens)


class Babble(Nonsense):
    """The back end works, and the model kept to the schema, but what it said is of no use."""


def timed_out(who: str, seconds: float) -> CallFailed:
    return CallFailed(
        f"{who} timed out after {seconds:g} seconds.",
        hint="Raise `vaultmem config summarizer_timeout SECONDS`, or lower `session_window`.",
    )


def refused(status: int, detail: str, login_hint: str) -> CallFailed:
    """Name an HTTP failure of the Messages API, whichever client met it."""
    if status in (401, 403):
        return Unavailable(f"The API refused the login ({status}): {quoted(detail)}", login_hint)
    if status == 404:
        return Unavailable(
            f"The API does not know that model (404): {quoted(detail)}",
            hint="Choose another with `vaultmem config summarizer_model NAME`.",
        )
    if status == 429:
        return Unavailable(
            f"The API's rate or usage limit was reached (429): {quoted(detail)}",
            hint="Wait for the limit to reset, then run `vaultmem capture`.",
        )
    if status >= 500:
        state = "is overloaded" if status == 529 else "failed"
        return Unavailable(
            f"The API {state} ({status}): {quoted(detail)}",
            hint="Wait a few minutes, then run `vaultmem capture`.",
        )
    return CallFailed(f"The API rejected the request ({status}): {quoted(detail)}", tokens=0)


def quoted(detail: str) -> str:
    """Another program's words, made fit for a one-line message."""
    return " ".join(redact(detail[:20_000]).split())[:300] or "no reason was given"
