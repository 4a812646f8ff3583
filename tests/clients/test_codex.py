"""One memory for both agents, with both real clients."""

import pytest

from tests.clients.mock_api import script, text


def failures(box):
    from vaultmem.workflows.setup.agent_checks import agent_checks

    return [check.check for check in agent_checks(box.root) if not check.ok]


def test_a_rule_said_to_either_agent_reaches_the_other(box, claude, codex):
    box.init("--agent", "claude-code", "--agent", "codex")
    codex.trust_hooks()

    claude.ask("Remember: prices are always stored in integer cents.")
    codex.ask("Remember: invoices are numbered per calendar year.")
    claude.ask("Hello.")

    assert codex.model_saw("stored in integer cents")
    assert claude.model_saw("numbered per calendar year")
    box.wait()
    assert len(box.texts()) == 2
    assert box.git("status", "--porcelain", cwd=box.root) == ""
    assert codex.leftovers() == []


def test_doctor_agrees_with_codex_on_which_hooks_are_trusted(box, codex):
    box.init("--agent", "codex")
    assert failures(box) == ["Codex hook trust"]

    codex.trust_hooks()
    box.init("--agent", "codex")
    assert {hook["trustStatus"] for hook in codex.hooks()} == {"trusted"}
    assert failures(box) == []

    hooks = codex.config / "hooks.json"
    hooks.write_text(hooks.read_text().replace('"timeout": 30', '"timeout": 31'))
    assert failures(box) == ["Codex hook trust"]


def test_codex_gets_recall_and_the_mcp_tools(box, codex):
    box.init("--agent", "codex")
    codex.trust_hooks()
    box.run("config", "brief_budget", "500")
    box.remember("Refunds go through the retry queue, never straight to the gateway")
    for number in range(12):
        box.remember(f"Service {number} of the warehouse fleet listens on port {7000 + number}")
    call = {"type": "function_call", "call_id": "1", "namespace": "mcp__vaultmem", "name": "search"}
    codex.api.respond = script([call | {"arguments": '{"query": "7003"}'}], [text("Done.")])

    codex.ask("Do refunds go through the retry queue or the gateway?")

    assert codex.model_saw("never straight to the gateway", request=0)
    assert "Service 3" in str(codex.api.requests[-1]["input"][-1])


@pytest.mark.parametrize("scopes", [["local"], ["project", "user"]])
def test_codex_is_briefed_once_and_only_where_it_was_set_up(box, codex, scopes):
    for scope in scopes:
        box.init("--agent", "codex", "--scope", scope)
    blog = box.neighbour("blog").init()
    codex.trust_project()
    codex.trust_hooks()
    box.remember("Prices are stored in integer cents")
    blog.remember("Posts are written in British English")

    codex.ask("Hello.")
    assert codex.api.sent().count("stored in integer cents") == 1
    codex.ask("Hello.", cwd=blog.root)
    assert codex.model_saw("British English") == ("user" in scopes)
    stranger = box.neighbour("stranger")
    codex.ask("Hello.", cwd=stranger.root)
    assert (stranger.root / ".git/vaultmem-project").exists() == ("user" in scopes)


def test_a_resumed_or_forked_codex_session_adds_nothing_twice(box, codex):
    from vaultmem.agents import read_transcript

    codex.ask("First question.")
    [original] = codex.transcripts()
    session = next(read_transcript(original)).session
    codex.ask("Second question.", "resume", session)
    codex.ask("Third question.", "fork", session)

    turns = {t.id: t for p in codex.transcripts() for b in read_transcript(p) for t in b.turns}
    said = sorted(turn.text for turn in turns.values() if turn.role == "user")
    assert said == ["First question.", "Second question.", "Third question."]
