"""SIGKILL at random points. After each, the next ordinary command puts everything right.

VAULTMEM_TEST_KILLS is the number of kills in all, and VAULTMEM_TEST_SEED chooses other ones.
"""

import os
import random
import shutil
import time
from datetime import timedelta

import pytest

from tests.fixtures.box import MARCH
from tests.fixtures.devices import everything_in, make_bare
from tests.fixtures.faults import Fork, Kill, Rig

KILLS = int(os.environ.get("VAULTMEM_TEST_KILLS", 30))
SEED = os.environ.get("VAULTMEM_TEST_SEED", "0")
WAYS = ("step", "alone", "all")
YARN = ("We decided to use Yarn as the package manager.", "Noted.")
PNPM = ("Change of plan: we use pnpm instead of Yarn as the package manager.", "Switched.")
LOGS = ("Remember: logs go to Loki.", "Noted.")
PHRASE = "Blue Falcon"


class Scenario:
    def __init__(self, rig):
        self.rig = rig
        self.prepare()

    def act(self):
        raise NotImplementedError

    def recover(self):
        self.act()

    def outcome(self):
        self.rig.assert_sound()
        return self.rig.holdings()


class Capture(Scenario):
    def prepare(self):
        self.rig.init().say(*YARN)
        self.transcript = self.rig.transcript(*PNPM, *LOGS, start=MARCH + timedelta(days=1))

    def act(self):
        self.rig.hook("SessionEnd", self.transcript)

    def recover(self):
        self.rig.hook("SessionStart")

    def outcome(self):
        brief = (self.rig.root / "CLAUDE.local.md").read_text()
        assert "Loki" in brief and brief.count("vaultmem:begin") == 1
        hits = self.rig.rows("search", "Loki")
        return super().outcome(), sorted(hit["layer"] for hit in hits)


class Import(Scenario):
    def prepare(self):
        self.rig.init().remember("Deploys happen on Tuesdays")
        for day, texts in enumerate((YARN, PNPM)):
            self.rig.transcript(*texts, start=MARCH + timedelta(days=day))

    def act(self):
        self.rig.run("import")


class Prune(Scenario):
    def prepare(self):
        self.rig.init().say(*YARN)
        self.rig.say(*LOGS, start=MARCH + timedelta(days=40))
        self.before = self.rig.holdings()

    def act(self):
        self.rig.run("prune", "--days", 0)

    def recover(self):
        assert len(self.rig.texts()) == 2
        listed = sorted((row["session_id"], row["title"]) for row in self.rig.rows("list"))
        assert listed == self.before["notes"]
        self.act()


class Purge(Scenario):
    def prepare(self):
        self.rig.init().say(f"Remember: the launch partner is {PHRASE}.", "Noted.", *LOGS)
        self.before = self.rig.holdings()

    def act(self):
        self.rig.run("purge", "--stdin", "--yes", stdin=PHRASE)

    def recover(self):
        self.rig.texts()
        if self.rig.holdings() == self.before:  # It is done wholly or not at all.
            self.act()

    def outcome(self):
        assert not self.rig.files_holding(PHRASE) and not self.rig.files_holding("blue-falcon")
        assert PHRASE not in everything_in(self.rig.vault)
        assert PHRASE not in (self.rig.root / "CLAUDE.local.md").read_text()
        return super().outcome()


class Sync(Scenario):
    def prepare(self):
        rig, self.remote = self.rig.init(), make_bare(self.rig.home / "memory.git")
        old = rig.remember("Thumbnails are PNG")
        rig.run("sync", "--remote", self.remote)
        other = Rig(rig.home / "laptop").init("--from", self.remote)
        other.remember("Thumbnails are WebP", "--supersedes", old["id"])
        other.run("sync")
        rig.remember("Deploys happen on Tuesdays")
        for job in rig.data.glob("journal/*/queue/*"):
            job.unlink()

    def act(self):
        self.rig.run("sync")

    def outcome(self):
        rig = self.rig
        rig.work()
        rig.git("fsck", "--strict", cwd=self.remote)
        assert rig.git("rev-parse", "main", cwd=self.remote) == rig.git("rev-parse", "HEAD")
        return super().outcome()


class Init(Scenario):
    def prepare(self):
        self.rig.write("CLAUDE.local.md", "My own notes.\n")

    def act(self):
        self.rig.init()

    def outcome(self):
        rig = self.rig
        rig.remember("Logs go to Loki")
        files = [rig.root / "CLAUDE.local.md", rig.vault / ".gitignore"]
        brief, ignored = (file.read_text() for file in files)
        assert brief.startswith("My own notes.\n") and brief.count("vaultmem:begin") == 1
        hooks = (rig.root / ".claude/settings.local.json").read_text()
        return super().outcome(), hooks, ignored, len(list(rig.data.glob("vaults/shop*")))


SCENARIOS = (Capture, Import, Prune, Purge, Sync, Init)


@pytest.mark.pitfall(9)
@pytest.mark.pitfall(10)
@pytest.mark.parametrize("kind", SCENARIOS, ids=lambda kind: kind.__name__.lower())
def test_after_a_kill_the_next_command_loses_and_doubles_nothing(bare_rig, tmp_path, kind):
    rig, chance = bare_rig, random.Random(f"{SEED} {kind.__name__}")
    scenario = kind(rig)
    saved = shutil.copytree(rig.home, tmp_path / "saved", symlinks=True)

    def begin_again():
        os.chdir(tmp_path)
        shutil.rmtree(rig.home)
        shutil.copytree(saved, rig.home, symlinks=True)
        if rig.project:
            rig.texts()  # To the catalog, a copied file is an edited one.

    scenario.act()
    expected = scenario.outcome()
    begin_again()
    began, whole = time.monotonic(), Fork(scenario.act)
    assert whole.result is None
    seconds, kills = time.monotonic() - began, 0

    while kills < -(-KILLS // len(SCENARIOS)):
        way = WAYS[kills % len(WAYS)]
        at = chance.randrange(whole.steps) if way == "step" else chance.uniform(1e-4, seconds)
        print(kill := Kill(way, at))  # A failure then shows its point.
        begin_again()
        victim = Fork(scenario.act, kill)
        if not victim.was_killed():
            seconds *= 1 if way == "step" else 0.9
            victim.drain()
            continue
        kills += 1
        seconds *= 1.01  # The machine may have become slower since.
        scenario.recover()  # At once: a git that has outlived its parent may still be at work.
        victim.drain()
        assert scenario.outcome() == expected
