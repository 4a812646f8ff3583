"""`vaultmem hook`: read one event, answer it, and exit 0 whatever happens."""

from __future__ import annotations

import json
import os
import sys

from vaultmem import __version__, places, problems, projects, queue, snapshot
from vaultmem.errors import VaultmemError, explain
from vaultmem.files import read_json
from vaultmem.hooks.payload import read_payload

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
    named = arguments[arguments.index("--agent") + 1 :] if "--agent" in arguments else []
    agent = named[0] if named and named[0].replace("-", "").isalnum() else "claude-code"
    project = _project(payload, agent, shared="--shared" in arguments)
    if not project or _is_for_another(project, agent, arguments):
        return ""
    values = _settings(payload, project)
    project.keep_private(values)
    # A prompt is only queued to be marked as not for reading, in case its session is killed.
    queued = event in CAPTURING or (event == "UserPromptSubmit" and not snapshot.captures(values))
    if queued:
        _queue_capture(payload, project, values)
    context = message = ""
    try:
        if event == "SessionStart":
            from vaultmem.hooks.start import on_start

            context, message = on_start(payload, project, values, agent)
        elif event in ("UserPromptSubmit", "PostToolUse"):
            from vaultmem.hooks.recall import on_prompt, on_tool

            answerer = on_tool if event == "PostToolUse" else on_prompt
            context = answerer(payload, project, values, agent)
        if agent == "claude-code" and event in ("SessionStart", "PostToolUse"):
            from vaultmem.hooks.agents_md import hidden_instructions

            room = CONTEXT_UNITS - len(context.encode("utf-16-le", errors="replace")) // 2
            hidden = hidden_instructions(payload, project, _folder(payload), room)
            context = "\n\n".join(filter(None, (context, hidden)))
    finally:  # Last, so that the worker does not compete with the answer for a processor.
        if queued:
            _name_client()
            queue.start_worker(project.id)
    answer: dict[str, object] = {"systemMessage": message} if message else {}
    if context:
        answer["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": _fit(context)}
    return json.dumps(answer) if answer else ""


def _project(payload: dict[str, Any], agent: str, shared: bool) -> Project | None:
    """The session's project, or None if this hook has nothing to do there."""
    folder = _folder(payload, agent)
    project = projects.find(folder)
    for_user = os.path.exists(places.home("user-hooks", agent))
    if shared and (for_user or (project and agent in project.hooked)):
        return None
    if not project and (shared or for_user) and projects.work_tree(folder):
        return projects.register(folder)
    return project


def _is_for_another(project: Project, agent: str, arguments: list[str]) -> bool:
    """Whether this hook is one too many here, or was installed for other projects."""
    if "--plugin" in arguments:
        committed = read_json(os.path.join(_folder({}), ".claude", "settings.json"))
        return "vaultmem hook --shared" in str(committed.get("hooks"))
    # Codex keeps one set of hooks for all of a user's projects.
    is_users_own = agent == "codex" and "--shared" not in arguments
    is_chosen = agent in project.hooked or os.path.exists(places.home("user-hooks", agent))
    return is_users_own and not is_chosen


def _folder(payload: dict[str, Any], agent: str = "claude-code") -> str:
    # `cwd` follows the model's `cd`, which may lead into another project. The launch folder stays.
    launched = os.environ.get("CLAUDE_PROJECT_DIR") if agent == "claude-code" else None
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
    given = payload.get("transcript_path")
    transcript = (
        os.path.realpath(os.path.expanduser(given)) if isinstance(given, str) and given else ""
    )
    job = {"project": project.id, "root": project.root, "settings": values, "kind": queue.CAPTURE}
    job |= {"session": str(payload.get("session_id") or "")[:200], "transcript": transcript}
    size = os.path.getsize(transcript) if os.path.isfile(transcript) else 0
    queue.Job(job | {"event": payload["hook_event_name"], "size": size}).save()


def _name_client() -> None:
    """Tell the worker which program fired the hook: it may be gone by then, and not on PATH."""
    program = f"/proc/{os.environ.get('CLAUDE_PID')}/exe"
    if os.path.exists(program):  # Only Linux says; elsewhere PATH has to do.
        os.environ["CLAUDE_CODE_EXECPATH"] = os.path.realpath(program)


def _fit(context: str) -> str:
    units = context.encode("utf-16-le", errors="replace")[: 2 * CONTEXT_UNITS]
    return units.decode("utf-16-le", errors="ignore")


def _record(error: Exception, payload: dict[str, Any]) -> None:
    cause = explain(error)
    try:
        project = projects.find(_folder(payload))
    except (OSError, ValueError, KeyError):
        project = None
    failure = VaultmemError(f"A hook failed. {cause.message}", cause.hint)
    problems.record(project.id if project else problems.MACHINE, "hook", failure)
