"""The file in a work tree that holds the brief: which one it is, and keeping it out of git."""

from __future__ import annotations

from pathlib import Path

from vaultmem import places, problems
from vaultmem.errors import VaultmemError
from vaultmem.files import remove_file, write_file
from vaultmem.projects import CLAUDE_CODE
from vaultmem.render import block
from vaultmem.workflows.workspace import Workspace

LOCAL_FILE = "CLAUDE.local.md"
#: Claude Code reads AGENTS.md only while none of these exists.
CLAUDE_FILES = (LOCAL_FILE, "CLAUDE.md", ".claude/CLAUDE.md")
AGENTS_FILE = "AGENTS.md"


def candidates(root: Path) -> list[str]:
    return [str(root / name) for name in (*CLAUDE_FILES, AGENTS_FILE)]


def place(space: Workspace, agent: str) -> Path | None:
    """The file that `agent` gets the brief from, or None if it all comes through the hook."""
    # The agent reads the files of every folder above its own, so one at home would reach them all.
    if not space.project.initialised or places.is_user_home(space.project.root):
        return None
    name = space.project.shared_file or LOCAL_FILE
    return space.root / name if agent == CLAUDE_CODE or name == AGENTS_FILE else None


def put(space: Workspace, file: Path, text: str) -> bool:
    """Write the block, and say whether the agent will find it there."""
    target = file.resolve()
    try:
        if not target.is_relative_to(space.root.resolve()):
            return False
        current = _read(file)
        has_block = block.owner(current) is not None
        is_local = file.name == LOCAL_FILE
        if block.owner(current) not in (None, space.project_vault.id):
            if is_local:  # A committed file may have a colleague's, but nobody keeps this one up.
                raise block.BrokenBlock(
                    "it has the block of another vault, which the agent still reads",
                    hint="If that vault is no longer in use here, delete the block.",
                )
            return False
        if is_local and not has_block and (file.is_symlink() or _is_tracked(space, file)):
            return False
        if _hides_agents_file(space.root, file, current):
            text = f"@{AGENTS_FILE}\n\n{text}".rstrip()
        if is_local:
            exclude(space.root, LOCAL_FILE)
        if (wanted := block.put(current, space.project_vault.id, text)) != current:
            write_file(target, wanted.encode(errors="surrogateescape"))
    except block.BrokenBlock as error:
        message = f"The brief was not written to {file}: {error.message}. The file is untouched."
        problems.record(space.project.id, "block", VaultmemError(message, error.hint))
        return False
    problems.clear(space.project.id, "block")
    loads = file.name != AGENTS_FILE or not any((space.root / n).exists() for n in CLAUDE_FILES)
    return loads or not space.project.hooked or CLAUDE_CODE not in space.project.hooked


def remove(space: Workspace) -> None:
    """Take out our block, and the file too if nothing else is in it."""
    for file in map(Path, candidates(space.root)):
        current = _read(file)
        if block.MARKER in current and block.owner(current) == space.project_vault.id:
            rest = block.remove(current)
            if rest:
                write_file(file.resolve(), rest.encode(errors="surrogateescape"))
            else:
                remove_file(file)
    exclude(space.root, LOCAL_FILE, wanted=False)


def exclude(root: Path, path: str, wanted: bool = True) -> None:
    """Have git ignore `path` in this clone alone, or stop doing so."""
    common_dir = places.git_common_dir(str(root))
    if not common_dir:
        return
    file = Path(common_dir, "info", "exclude")
    current = _read(file)
    pattern = "".join(f"\\{char}" if char in "*?[\\ " else char for char in path)
    entry = f"# vaultmem\n/{pattern}\n"
    if wanted and entry not in current:
        gap = "\n" if current and not current.endswith("\n") else ""
        write_file(file, (current + gap + entry).encode(errors="surrogateescape"))
    elif not wanted and entry in current:
        write_file(file, current.replace(entry, "").encode(errors="surrogateescape"))


def _hides_agents_file(root: Path, file: Path, current: str) -> bool:
    """Whether AGENTS.md would be loaded if it were not for our block."""
    others = any((root / name).exists() for name in CLAUDE_FILES if root / name != file)
    is_only_ours = file.name != AGENTS_FILE and not block.remove(current).strip()
    return (root / AGENTS_FILE).is_file() and is_only_ours and not others


def _is_tracked(space: Workspace, file: Path) -> bool:
    from vaultmem.vault.repo import Repo

    in_git = file.exists() and places.git_common_dir(str(space.root))
    return bool(in_git and Repo(space.root).paths("ls-files", "-z", "--", file.name))


def _read(file: Path) -> str:
    return file.read_bytes().decode(errors="surrogateescape") if file.is_file() else ""
