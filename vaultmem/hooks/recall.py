"""UserPromptSubmit and PostToolUse: ask a running server, or else recall in this process."""

from __future__ import annotations

import os

from vaultmem import __version__, injections, queue, sockets
from vaultmem.hooks.payload import within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vaultmem.projects import Project

#: Seconds to wait for a server, and then for this process. The prompt goes on without memories.
SERVER_DEADLINE, OWN_DEADLINE = 2, 5
#: Characters that are kept from each end of a long prompt.
PROMPT_END = 4000
#: How a patch of Codex names a file that it changes.
PATCH_HEADINGS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
MOST_FILES = 50


def on_prompt(payload: dict[str, Any], project: Project, values: dict[str, Any], agent: str) -> str:
    prompt = payload.get("prompt")
    if not isinstance(prompt, str) or not prompt.strip() or _is_off(values):
        return ""
    if len(prompt) > 2 * PROMPT_END:
        prompt = f"{prompt[:PROMPT_END]}\n{prompt[-PROMPT_END:]}"
    request = {"prompt": prompt, "session": _session(payload), "agent": agent, "values": values}
    answer = _answer(project, request)
    if answer["typed"]:
        _record(project, injections.PROMPT, _session(payload), answer)
    return str(answer["text"])


def on_tool(payload: dict[str, Any], project: Project, values: dict[str, Any], agent: str) -> str:
    from vaultmem.named_files import NamedFiles

    session, paths = _session(payload), _paths(payload, project.root)
    if not paths or _is_off(values):
        return ""
    named = NamedFiles(project, values)
    if named.is_current():
        ids = {memory_id for path in paths for memory_id in named.naming(path)}
        if not ids or ids <= injections.known_to(project.id, session):
            return ""
    request = {"files": paths, "session": session, "agent": agent, "values": values}
    answer = _answer(project, request)
    # The hooks of parallel tool calls run at the same time.
    if injections.known_to(project.id, session).intersection(answer["ids"]):
        answer = _answer(project, request)
    if answer["ids"]:
        _record(project, injections.FILE, session, answer)
    return str(answer["text"])


def _is_off(values: dict[str, Any]) -> bool:
    return str(values.get("recall_limit")).strip() == "0"


def _session(payload: dict[str, Any]) -> str:
    """A subagent has a context of its own, which its parent never sees."""
    return "/".join(
        str(payload[key])[:200] for key in ("session_id", "agent_id") if payload.get(key)
    )


def _paths(payload: dict[str, Any], root: str) -> list[str]:
    """The files of the work tree that the tool read or changed, relative to its top."""
    given = payload.get("tool_input")
    if not isinstance(given, dict):
        return []
    named = [given.get("file_path"), given.get("notebook_path")]
    if payload.get("tool_name") == "apply_patch":
        lines = str(given.get("command")).splitlines()
        named += [line.partition(": ")[2] for line in lines if line.startswith(PATCH_HEADINGS)]
    folder, top = str(payload.get("cwd") or root), os.path.join(root, "")
    paths = [os.path.join(folder, n) for n in named if n and isinstance(n, str) and n.isprintable()]
    # The folder may be reached through a link; a file that is one keeps the name it has here.
    real = (
        os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        for path in paths[:MOST_FILES]
        if len(path) < 4096
    )
    return [path.removeprefix(top).replace(os.sep, "/") for path in real if path.startswith(top)]


def _answer(project: Project, request: dict[str, Any]) -> dict[str, Any]:
    def here() -> dict[str, Any]:
        from vaultmem.workflows.finding.recall import answer_once

        return answer_once(project, request)

    try:
        served = sockets.ask(project.root, request | {"version": __version__}, SERVER_DEADLINE)
        return served or within(OWN_DEADLINE, here)
    except TimeoutError:  # A large index is being built. The worker has the time for that.
        job = {"project": project.id, "root": project.root, "settings": request["values"]}
        queue.Job(job | {"kind": queue.INDEX}).save()
        queue.start_worker(project.id)
        return {"text": "", "ids": [], "typed": True}


def _record(project: Project, kind: str, session: str, answer: dict[str, Any]) -> None:
    # Recorded here, and not by the server, so that an answer that came too late is not counted.
    try:
        injections.record(project.id, session, kind, answer["ids"], len(answer["text"]))
    except OSError:  # On a full disk, a repeated memory is better than none.
        return
