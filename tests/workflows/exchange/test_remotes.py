"""Naming a remote, through the command, and every way in which one can be wrong."""

import json

import pytest

from tests.fixtures.box import Box
from tests.fixtures.devices import everything_in, make_bare
from vaultmem import queue
from vaultmem.vault.exchange import remote as talking
from vaultmem.workflows.exchange.syncing import states
from vaultmem.workflows.worker import work

PASSWORD = "tulip" + "Harbor%2F9"


def cause(device):
    return states(device.enter())[0].cause


def refs(device, bare):
    return device.git("for-each-ref", cwd=bare)


def test_after_one_command_memory_follows_the_user_by_itself(shop, bare, tmp_path):
    shop.remember("Invoices are numbered per year")
    shop.run("sync", "--remote", "../../memory.git")
    laptop = Box(tmp_path / "laptop").init("--from", bare)
    assert "Invoices are numbered per year" in (laptop.root / "CLAUDE.local.md").read_text()
    assert (laptop.data / "journal" / shop.git("show", "HEAD:vault.yaml").split()[3]).is_dir()

    shop.hook("Stop", shop.transcript("Remember that staging is called walrus.", "Noted."))
    laptop.hook("SessionStart", source="startup")

    assert "walrus" in (laptop.root / "CLAUDE.local.md").read_text()
    assert f"{bare}, last synced 2" in laptop.run("status")
    assert "Invoices" in shop.git("log", "--format=%s", cwd=bare)


def test_init_from_a_wrong_remote_sets_up_nothing(box, bare):
    assert "no vault yet" in box.refused("init", "--from", bare)
    assert "Could not reach" in box.refused("init", "--from", bare.parent / "missing.git")
    assert not box.data.exists() or not list(box.data.glob("vaults/*"))


def test_offline_work_is_sent_later_however_often_it_failed(pair, bare):
    desk, _, _ = pair
    project = desk.enter().project.id
    away = bare.rename(bare.with_name("away.git"))
    for fruit in ("apples", "pears", "plums", "figs", "limes"):
        desk.note(fruit)
        work(project, (queue.SYNC,))
    assert "Could not reach" in desk.run("status")
    assert queue.jobs(project) == []

    away.rename(bare)
    desk.hook("SessionStart", source="startup")

    assert "apples" in everything_in(bare) and "limes" in everything_in(bare)
    assert "Could not reach" not in desk.run("status")


def test_privacy_mode_syncs_only_on_command(device, bare, tmp_path):
    desk, personal = device("desk"), make_bare(tmp_path / "personal.git")
    desk.sync(bare)
    desk.sync(personal, "personal")
    desk.note("Invoices are numbered per year")  # Its job is queued before privacy mode is on.
    desk.run("config", "local_only", "true")
    desk.run("remember", "I like short functions", "--collection", "personal")
    desk.hook("SessionStart", source="startup")
    assert "Invoices" not in everything_in(bare) and "short" not in everything_in(personal)

    desk.run("sync")
    assert "Invoices" in everything_in(bare) and "short" in everything_in(personal)


@pytest.mark.parametrize("form", ["{}", "file://{}/", "{}/../memory.git", "{}.alias"])
def test_the_projects_own_code_remote_is_refused(device, bare, form):
    desk = device("desk")
    desk.git("remote", "add", "origin", bare, cwd=desk.root)
    desk.git("config", f"url.{bare}.insteadOf", f"{bare}.alias")

    assert "own code" in desk.attempt(form.format(bare)).error.message
    assert "own code" in desk.attempt(desk.root).error.message
    assert refs(desk, bare) == "" and not states(desk.enter())[0].remote


def test_someone_elses_repository_is_refused_and_the_working_remote_stays(pair, tmp_path):
    desk, _, _ = pair
    other = Box(tmp_path / "stranger", "site")
    other.write("README.md", "A site.\n")
    other.git("add", ".", cwd=other.root)
    other.git("commit", "-m", "Start", cwd=other.root)
    before = desk.tree()

    assert "someone else's repository" in desk.refused("sync", "--remote", other.root)
    assert "someone else's repository" in desk.run("status")
    assert desk.tree() == before
    assert desk.sync().remote.endswith("memory.git") and not cause(desk)


def test_a_rejected_push_gives_its_cause_and_is_sent_once_allowed(pair, bare):
    desk, _, _ = pair
    hook = desk.write(bare / "hooks/pre-receive", "#!/bin/sh\necho main is protected\nexit 1\n")
    hook.chmod(0o755)
    desk.note("Invoices are numbered per year")

    assert desk.attempt().error
    assert "rejected the push" in cause(desk) and "main is protected" in cause(desk)
    hook.unlink()
    assert desk.sync().sent


@pytest.mark.parametrize("stalls", [False, True])
def test_an_unreachable_remote_never_hangs_and_is_kept(device, dead_port, monkeypatch, stalls):
    monkeypatch.setattr(talking, "ANSWER", 1)
    if stalls:
        dead_port.listen()
    desk, url = device("desk"), f"http://127.0.0.1:{dead_port.getsockname()[1]}/memory.git"

    assert desk.attempt(url.replace("//", f"//mei:{PASSWORD}@")).error
    assert cause(desk).startswith(f"Could not reach {url}")
    assert states(desk.enter())[0].remote == url


def test_a_remote_that_anyone_can_read_must_be_confirmed(device, git_server, bare):
    desk, laptop = device("desk"), device("laptop")
    desk.note("Invoices are numbered per year")

    assert "without credentials" in desk.refused("sync", "--remote", git_server.url)
    desk.hook("SessionStart", source="startup")
    assert refs(desk, bare) == ""
    desk.run("sync", "--yes")
    desk.note("Thumbnails are served as WebP")
    desk.sync()
    laptop.sync(git_server.url)
    assert len(laptop.titles()) == 2


def test_a_password_in_the_url_works_and_is_written_only_to_gits_config(device, git_server):
    desk, git_server.login = device("desk"), "mei:" + PASSWORD.replace("%2F", "/")
    url = git_server.url.replace("//", f"//mei:{PASSWORD}@")
    said = desk.run("sync", "--remote", url)
    git_server.login = "mei:changed"
    said += desk.refused("sync") + desk.run("status") + json.dumps(desk.rows("collection", "list"))

    assert "wants a password" in cause(desk)
    assert "tulip" not in said
    assert desk.files_holding("tulip") == [desk.folder / ".git/config"]


@pytest.mark.pitfall(28)
def test_background_git_never_prompts_and_touches_only_the_vault(device, git_server, bare):
    desk, git_server.login = device("desk"), "mei:sesame"
    trace = desk.home / "asked"
    for name in ("pre-commit", "pre-push", "reference-transaction", "askpass"):
        desk.write(desk.home / "hooks" / name, f"#!/bin/sh\ntouch {trace}\nexit 1\n").chmod(0o755)
    settings = f"[core]\nhooksPath = {desk.home}/hooks\naskPass = {desk.home}/hooks/askpass\n"
    settings += "[commit]\ngpgSign = true\n[push]\ngpgSign = true\n[user]\nuseConfigOnly = true\n"
    desk.write(desk.home / ".gitconfig", settings)
    env = {"GIT_DIR": desk.root / ".git", "GIT_ASKPASS": desk.home / "hooks/askpass"}
    project_files = sorted((desk.root / ".git").rglob("*"))

    desk.refused("sync", "--remote", git_server.url, env=env)
    desk.remember("Invoices are numbered per year", env=env)
    desk.wait()
    assert "wants a password" in desk.hook("SessionStart", env=env)["systemMessage"]

    desk.write(desk.home / ".gitconfig", f"{settings}[credential]\nhelper = store\n")
    desk.write(desk.home / ".git-credentials", git_server.url.replace("//", "//mei:sesame@") + "\n")
    desk.hook("SessionStart", env=env)
    assert "Invoices" in everything_in(bare) and not cause(desk)
    assert not trace.exists() and sorted((desk.root / ".git").rglob("*")) == project_files


def test_the_users_own_ssh_command_and_agent_are_used(device, bare, monkeypatch):
    desk = device("desk")
    script = (
        '#!/bin/sh\ntest "$SSH_AUTH_SOCK" = mine || exit 255\nfor last; do :; done\neval "$last"\n'
    )
    ssh = desk.write(desk.home / "stand-in", script)
    ssh.chmod(0o755)
    desk.git("config", "core.sshCommand", ssh)
    monkeypatch.setenv("SSH_AUTH_SOCK", "mine")

    assert desk.sync(f"git@127.0.0.1:{bare}").sent and refs(desk, bare)


def test_a_disconnected_vault_syncs_no_more(pair):
    desk, _, _ = pair
    desk.run("sync", "--disconnect")
    desk.note("Invoices are numbered per year")

    assert queue.jobs(desk.enter().project.id) == []
    assert "No remote is named" in desk.refused("sync")
