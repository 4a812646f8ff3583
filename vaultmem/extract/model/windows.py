"""Cut a session into the windows that a model reads, one call each."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from vaultmem.extract.spoken import spoken
from vaultmem.session import Role, Turn

#: Of a longer turn a model reads both ends. No one types so much, and it would use up a day's cap.
LONGEST_TURN = 100_000
BYTES_A_TOKEN = 3
#: How many earlier turns go along with a window, and the characters of each.
CONTEXT_TURNS, CONTEXT_LENGTH = 3, 1_500
GAP = "\n[…]\n"


class Window(NamedTuple):
    #: As the model sees them. A turn that is too long for one window is spread over several.
    turns: list[Turn]
    #: How many of the given turns are finished, and how many characters of the next.
    done: int
    offset: int = 0


def count_tokens(text: str) -> int:
    """About right for Chinese, and a little high for English."""
    return len(text.encode(errors="replace")) // BYTES_A_TOKEN + 1


def first_window(
    turns: Sequence[Turn], offset: int, most_turns: int, room: int, withheld: Collection[str | None]
) -> Window:
    """As many of `turns` as fit in `room` tokens, from `offset` characters into the first."""
    taken: list[Turn] = []
    for position, turn in enumerate(turns):
        skipped = 0 if position else offset
        text = "" if turn.id in withheld else _shown(turn, LONGEST_TURN)[skipped:]
        if not text.strip():
            continue
        cost = count_tokens(text)
        if taken and (len(taken) == most_turns or cost > room):
            return Window(taken, position)
        if cost > room:
            piece = _leading_piece(text, room)
            return Window([replace(turn, text=piece)], position, skipped + len(piece))
        taken.append(replace(turn, text=text))
        room -= cost
    return Window(taken, len(turns))


def context_of(earlier: Sequence[Turn], withheld: Collection[str | None]) -> list[Turn]:
    """The last turns before a window: a "yes" in it needs its proposal."""
    said = [turn for turn in earlier if turn.text and turn.id not in withheld]
    return [replace(turn, text=_shown(turn, CONTEXT_LENGTH)) for turn in said[-CONTEXT_TURNS:]]


def _shown(turn: Turn, longest: int) -> str:
    # A paste can never become a memory, so it is not paid for, nor given a chance to mislead.
    text = spoken(turn.text) if turn.role is Role.USER else turn.text
    return text if len(text) <= longest else text[: longest // 2] + GAP + text[-longest // 2 :]


def _leading_piece(text: str, room: int) -> str:
    piece = text.encode(errors="replace")[: room * BYTES_A_TOKEN].decode(errors="ignore")
    last_stop = max(piece.rfind(stop) for stop in ("\n", ". ", "。"))
    return piece[: last_stop + 1] if last_stop > len(piece) // 2 else piece
