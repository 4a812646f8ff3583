"""`vaultmem hook`: read one event, answer it, and exit 0 whatever happens."""

from __future__ import annotations

import json
import os
import sys

from vaultmem import __version__, problems, projects, queue, snapshot
from vaultmem.errors import VaultmemError, explain
from vaultmem.files import read_json
from vaultmem.hooks.payload import read_payload
from vaultmem.projects import CLAUDE_CODE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vaultmem.projects import Project

#: With one UTF-16 unit more, Claude Code gives the model a preview and a file path instead.
CONTEXT_UNITS = 9_900
CAPTURING = ("SessionStart", "Stop", "StopFailure", "PreCompact", "SessionEnd")


def main(arguments: list[str]) -> int:
    payload: dict[str, Any] = {}
    try:
        payload = read_payload()
        if answer := respond(payload, arguments):
            sys.stdout.write(answer)
            sys.stdout.flush()
    except Exception as error:  # The session must go on; `status` and `doctor` report this later.
        _record(error, payload)
        if payload.get("hook_event_name") == "SessionStart":
            print(json.dumps({"systemMessage": f"vaultmem: {explain(error).message}"}), flush=True)
    # Work past its deadline may still be running on a thread, and must not hold up the session.
    os._exit(0)


def respond(payload: dict[str, Any], arguments: list[str]) -> str:
    event = payload.get("hook_event_name")
    if event == "Doctor":
        return f"vaultmem {__version__}\n"
    agent = _agent(arguments)
    project = _project(_folder(payload, agent), agent, arguments)
    if not project:
        return ""
    values = _settings(payload, project)
    project.keep_private(values)
    # A prompt is only queued to be marked as not for reading, in case its session is killed.
    queued = event in CAPTURING or (event == "UserPromptSubmit" and not snapshot.captures(values))
    if queued:
        _queue_capture(payload, project, values)
    try:
        context, message = _answer(payload, project, values, agent)
    finally:  # Last, so that the worker does not compete with the answer for a processor.
        if queued:
            _name_client()
            queue.start_worker(project.id)
    answer: dict[str, object] = {"systemMessage": message} if message else {}
    if context:
        answer["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": _fit(context)}
    return json.dumps(answer) if answer else ""


def _answer(
    payload: dict[str, Any], project: Project, values: dict[str, Any], agent: str
) -> tuple[str, str]:
    """What the model gets, and what the user is told."""
    event = payload.get("hook_event_name")
    context = message = ""
    if event == "SessionStart":
        from vaultmem.hooks.start import on_start

        context, message = on_start(payload, project, values, agent)
    elif event in ("UserPromptSubmit", "PostToolUse"):
        from vaultmem.hooks.recall import on_prompt, on_tool

        answerer = on_tool if event == "PostToolUse" else on_prompt
        context = answerer(payload, project, values, agent)
    if agent == CLAUDE_CODE and event in ("SessionStart", "PostToolUse"):
        from vaultmem.hooks.agents_md import hidden_instructions, units

        room = CONTEXT_UNITS - units(context)
        hidden = hidden_instructions(payload, project, _folder(payload), room)
        context = "\n\n".join(filter(None, (context, hidden)))
    return context, message


def _agent(arguments: list[str]) -> str:
    """The value of --agent. It goes into file names, so it must be a plain word."""
    named = arguments[arguments.index("--agent") + 1 :] if "--agent" in arguments else []
    return named[0] if named and named[0].replace("-", "").isalnum() else CLAUDE_CODE


def _project(folder: str, agent: str, arguments: list[str]) -> Project | None:
    """The session's project, or None if this hook is one too many there, or is for others."""
    project = projects.find(folder)
    is_hooked = projects.has_own_hooks(project, agent)
    if "--shared" in arguments:  # The plugin's hook, or a committed one.
        if is_hooked or ("--plugin" in arguments and _has_committed_hooks(folder)):
            return None
    elif not is_hooked:
        # Codex keeps one set of hooks for all of a user's projects, so they fire in others too.
        return None if agent == "codex" else project
    return project or projects.adopt(folder)


def _has_committed_hooks(folder: str) -> bool:
    committed = read_json(os.path.join(folder, ".claude", "settings.json"))
    return "vaultmem hook --shared" in str(committed.get("hooks"))


def _folder(payload: dict[str, Any], agent: str = CLAUDE_CODE) -> str:
    # `cwd` follows the model's `cd`, which may lead into another project. The launch folder stays.
    launched = os.environ.get("CLAUDE_PROJECT_DIR") if agent == CLAUDE_CODE else None
    return launched or str(payload.get("cwd") or os.getcwd())


def _settings(payload: dict[str, Any], project: Project) -> dict[str, Any]:
    file_values = snapshot.from_file()
    if file_values is None:  # config.yaml was edited by hand since it was last read.
        from vaultmem import config

        try:
            file_values = config.file_values()
        except VaultmemError:
            # The session is picked up once the file is mended, and its own wishes must hold then.
            values = snapshot.layered({}, project)
            project.keep_private(values)
            if not snapshot.captures(values):
                _queue_capture(payload, project, values)
            raise
    return snapshot.layered(file_values, project)


def _queue_capture(payload: dict[str, Any], project: Project, values: dict[str, Any]) -> None:
    given, transcript = payload.get("transcript_path"), ""
    if given and isinstance(given, str):
        transcript = os.path.realpath(os.path.expanduser(given))
    job = {
        "kind": queue.CAPTURE,
        "project": project.id,
        "root": project.root,
        "settings": values,
        "session": str(payload.get("session_id") or "")[:200],
        "event": payload["hook_event_name"],
        "transcript": transcript,
        "size": os.path.getsize(transcript) if os.path.isfile(transcript) else 0,
    }
    queue.Job(job).save()


def _name_client() -> None:
    """Tell the worker which program fired the hook: it may be gone by then, and not on PATH."""
    program = f"/proc/{os.environ.get('CLAUDE_PID')}/exe"
    if os.path.exists(program):  # Only Linux says; elsewhere PATH has to do.
        os.environ["CLAUDE_CODE_EXECPATH"] = os.path.realpath(program)


def _fit(context: str) -> str:
    units = context.encode("utf-16-le", errors="replace")[: 2 * CONTEXT_UNITS]
    return units.decode("utf-16-le", errors="ignore")


def _record(error: Exception, payload: dict[str, Any]) -> None:
    try:
        project = projects.find(_folder(payload))
    except (OSError, ValueError, KeyError):
        project = None
    owner = project.id if project else problems.MACHINE
    problems.record(owner, "hook", explain(error, "A hook failed."))
