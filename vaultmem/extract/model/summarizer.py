"""A summarizer made of any back end: prompt, call within the cap, parse, check."""

from __future__ import annotations

from vaultmem.config import Settings
from vaultmem.extract.model import answer, evidence, spending
from vaultmem.extract.model.backend import Backend, CallFailed, Prompt, Reply
from vaultmem.extract.model.prompt import prompt_for
from vaultmem.extract.model.windows import count_tokens
from vaultmem.extract.summarizer import Request, Summary

#: What a usual answer takes, with the schema and the client's own additions.
OVERHEAD = 2_000


class ModelSummarizer:
    def __init__(self, backend: Backend, settings: Settings) -> None:
        self.backend = backend
        self._settings = settings

    @property
    def room(self) -> int:
        """Tokens of new turns in one call. Under a small cap, calls are small enough to fit it."""
        if not self.backend.is_cloud:
            return self.backend.room
        return min(self.backend.room, max(500, self._settings.daily_tokens // 4))

    def summarize(self, request: Request) -> Summary:
        """`request` holds one window. Raises CallFailed or CapReached."""
        self.backend.prepare()
        reply = self._ask(prompt_for(request))
        return evidence.check(answer.parse(reply.text), request, self._settings.redact_patterns)

    def _ask(self, prompt: Prompt) -> Reply:
        if not self.backend.is_cloud:
            return self.backend.ask(prompt)
        reserved = cost_of(prompt)
        spending.reserve(reserved, self._settings.daily_tokens)
        try:
            reply = self.backend.ask(prompt)
        except CallFailed as failure:
            if failure.tokens is not None:  # After a time-out, the estimate has to stand.
                spending.settle(reserved, failure.tokens)
            raise
        spending.settle(reserved, reply.tokens or reserved)
        return reply


def cost_of(prompt: Prompt) -> int:
    return count_tokens(prompt.instructions + prompt.material) + OVERHEAD
