"""What was said around a claim, which often names the choice that it takes the place of."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from vaultmem.cues import LONGEST_SENTENCE
from vaultmem.extract.rules.reading import reply_to
from vaultmem.extract.summarizer import Request
from vaultmem.memory import Candidate
from vaultmem.session import Role, Turn

#: How many characters before a claim still lead up to it.
REACH = 240
#: How many turns back the question that a proposal answered is looked for.
TURNS_BACK = 6


def in_exchange(found: list[Candidate], request: Request, at: int) -> list[Candidate]:
    """The candidates of the turn at `at`, with the words that led to each and the agent's reply."""
    turn = request.turns[at]
    if not found or turn.role is not Role.USER:
        return found
    reply = reply_to(request.turns, at)
    earlier = [*request.context[-TURNS_BACK:], *request.turns[max(0, at - TURNS_BACK) : at]]
    placed: list[Candidate] = []
    free = 0
    for claim in found:
        start = max(0, turn.text.find(claim.quote, max(0, free - len(claim.quote))))
        # What an earlier claim of the turn says is about that claim.
        occasion = turn.text[max(min(free, start), start - REACH) : start + len(claim.quote)]
        free = start + len(claim.quote)
        if not placed and len(claim.quote) < len(claim.title):
            occasion = f"{_proposal(earlier)}\n{occasion}"
        placed.append(replace(claim, occasion=occasion, reply=reply))
    return placed


def _proposal(earlier: Sequence[Turn]) -> str:
    """What a "yes" takes up, and what the person had said to bring that about."""
    asked = next((turn.text for turn in reversed(earlier) if turn.role is Role.USER), "")
    proposed = next((turn.text for turn in reversed(earlier) if turn.text), "")
    return f"{asked[:REACH]}\n{proposed[-LONGEST_SENTENCE:]}"
