"""Which summarizer runs and who pays, what it has used, and whether it works."""

from __future__ import annotations

from typing import NamedTuple

from vaultmem import config, dates, projects, snapshot
from vaultmem.config import Settings
from vaultmem.extract.model import spending
from vaultmem.extract.model.anthropic_api import AnthropicApi
from vaultmem.extract.model.backend import Babble, Backend, CallFailed
from vaultmem.extract.model.claude_code import ClaudeCode, find_client
from vaultmem.extract.model.llama import Llama
from vaultmem.session import Role, Turn
from vaultmem.workflows.workspace import Workspace

BACKENDS: dict[str, type[ClaudeCode | AnthropicApi | Llama]] = {
    backend.name: backend for backend in (ClaudeCode, AnthropicApi, Llama)
}
TRIAL = "Remember that the trial orders table lives in PostgreSQL."


class Choice(NamedTuple):
    #: None if the rules work alone.
    backend: Backend | None
    #: Why it is not what the setting says, or why there is no model.
    reason: str = ""

    @property
    def name(self) -> str:
        return self.backend.name if self.backend else "rules"

    @property
    def line(self) -> str:
        """For `init` and `status`."""
        what = "rules, on this machine"
        if self.backend:
            cloud = f"sent to Anthropic, paid by {self.backend.payer}"
            where = cloud if self.backend.is_cloud else "on this machine"
            what = f"rules, then {self.name} ({self.backend.model}) when a session ends; {where}"
        return f"{what} ({self.reason})" if self.reason else what


class Verdict(NamedTuple):
    ok: bool
    detail: str
    fix: str = ""


def choice(space: Workspace, agent: str = ClaudeCode.name, live: bool = True) -> Choice:
    """What reads a session of `agent` after the rules. `live` is False for imported history."""
    settings, named = space.settings, space.settings.summarizer
    if named == "rules":
        return Choice(None)
    if not space.project.initialised:
        return Choice(None, "a model is used only after `vaultmem init` here")
    if named == "auto" and not live:
        return Choice(None, "history gets a model only if you name one")
    if named != Llama.name and is_private(space):
        reason = "privacy mode" if named == "auto" else f"privacy mode rules out {named}"
        local = Llama(settings)
        return Choice(local if local.is_wanted else None, reason)
    if named != "auto":
        return Choice(BACKENDS[named](settings))
    if agent != ClaudeCode.name:
        return Choice(None, f"{agent} sessions get a model only if you name one")
    if not find_client():
        return Choice(None, "`claude` is not on PATH")
    return Choice(ClaudeCode(settings))


def is_private(space: Workspace) -> bool:
    """Whether privacy mode was on for this session, or has been turned on since."""
    now = config.layered(projects.load(space.project.id), environment=False)
    return space.settings.local_only or snapshot.is_on(now.get("local_only"))


def usage(settings: Settings) -> str:
    """For `status`."""
    used = spending.today()
    calls = f"{used.calls} call{'s' * (used.calls != 1)}"
    return f"{used.tokens:,} of {settings.daily_tokens:,} tokens today, in {calls}, on this machine"


def check(space: Workspace) -> Verdict:
    """For `doctor`: have the summarizer read one made-up turn."""
    from vaultmem.extract.model.summarizer import ModelSummarizer
    from vaultmem.extract.summarizer import Request

    chosen = choice(space)
    if not chosen.backend:
        return Verdict(True, chosen.line)
    turn = Turn(id="trial", role=Role.USER, text=TRIAL, time=dates.now())
    summarizer = ModelSummarizer(chosen.backend, space.settings)
    try:
        if not summarizer.summarize(Request(session="trial", turns=[turn])).candidates:
            raise Babble("The model missed a plain request to remember.")
    except spending.CapReached as reached:
        return Verdict(True, f"{chosen.line}. Not tried: {reached.message}", reached.hint)
    except Babble as babble:
        return Verdict(True, f"{chosen.line}. It runs, but poorly. {babble.message}", babble.hint)
    except CallFailed as failure:
        return Verdict(False, failure.message, failure.hint)
    return Verdict(True, f"{chosen.line}. A trial call worked.")
