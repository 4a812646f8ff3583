"""Five devices take random steps, with real git. VAULTMEM_TEST_STEPS=1000 makes it the long run."""

import os
import random
from collections import Counter

from tests.fixtures.devices import everything_in, was_killed
from vaultmem.workflows.curating.forget import forget
from vaultmem.workflows.retention.purge import purge

STEPS = int(os.environ.get("VAULTMEM_TEST_STEPS", 50))
SEED = int(os.environ.get("VAULTMEM_TEST_SEED", 1))
WEIGHTS = {
    "remember": 18,
    "edit": 16,
    "rename": 7,
    "forget": 5,
    "supersede": 8,
    "purge": 2,
    "go_offline": 5,
    "sync": 24,
    "sync_together": 6,
    "get_killed": 9,
}


class Simulation:
    """Each write carries a word of its own, by which it can be found whatever became of it."""

    def __init__(self, devices, remote, seed):
        self.devices, self.remote, self.chance = devices, remote, random.Random(seed)
        #: Each acknowledged word that has not been given up, and the memory it was written in.
        self.owed = {}
        self.forgotten, self.purged, self.offline = set(), set(), set()

    def word(self):
        return "".join(self.chance.choices("bcdfghjklmnpqrtvwxz", k=9))

    def pick(self, device, status=None):
        """Among the newest, so that devices often meet on one memory."""
        found = sorted(device.memories(status), key=lambda memory: (memory.created, memory.text))
        return self.chance.choice(found[-6:] or [None])

    def remember(self, device, **options):
        word = self.word()
        memory = device.note(f"{self.word()} {self.word()}\n{word}", type="decision", **options)
        self.owed[word] = memory.id

    def supersede(self, device):
        if old := self.pick(device, "active"):
            self.remember(device, supersedes=[old.id])

    def edit(self, device):
        if memory := self.pick(device):
            file, word = device.folder / memory.path, self.word()
            file.write_text(f"{file.read_text().rstrip()} {word}\n")
            self.owed[word] = memory.id

    def rename(self, device):
        if memory := self.pick(device):
            folder = device.folder / self.chance.choice(["memories", "memories/moved", "notes"])
            folder.mkdir(parents=True, exist_ok=True)
            (device.folder / memory.path).rename(folder / f"{self.word()}.md")

    def forget(self, device):
        if memory := self.pick(device):
            forget(device.enter(), memory.id)
            self.give_up(memory)

    def purge(self, device):
        memory = self.pick(device)
        words = [word for word in self.owed if memory and word in memory.text]
        if words and self.chance.random() < 0.5:
            purge(device.enter(), phrase=words[-1])
            self.purged.add(words[-1])
            del self.owed[words[-1]]
        elif memory:
            purge(device.enter(), memory.id)
            self.give_up(memory)

    def give_up(self, memory):
        self.forgotten.add(memory.id)
        self.owed = {word: one for word, one in self.owed.items() if word not in memory.text}

    def go_offline(self, device):
        """Or come back. Git itself is sent to a folder that does not exist."""
        self.offline ^= {device}
        key = f"url.{self.remote}.gone.insteadOf"
        device.git("config", *([key, self.remote] if device in self.offline else ["--unset", key]))

    def sync(self, device):
        error = device.attempt().error
        assert "Could not reach" in error.message if device in self.offline else not error, error

    def sync_together(self, _):
        racers = self.chance.sample(self.devices, 3)
        children = [one.fork(lambda one=one: self.sync(one)) for one in racers]
        assert [was_killed(child) for child in children] == [False] * 3

    def get_killed(self, device):
        text = f"{self.word()} {self.word()}"
        action = self.chance.choice([device.attempt] * 3 + [lambda: device.note(text)])
        was_killed(device.fork(action, killed_at=self.chance.randrange(45)))


def test_five_devices_end_alike_and_lose_nothing(device, bare):
    devices = [device(f"device-{number}") for number in range(5)]
    simulation = Simulation(devices, bare, SEED)
    for one in devices:
        simulation.remember(one)
        one.sync(bare)
    steps = [*WEIGHTS, *simulation.chance.choices([*WEIGHTS], [*WEIGHTS.values()], k=STEPS - 10)]
    simulation.chance.shuffle(steps)

    for number, step in enumerate(steps):
        chosen = simulation.chance.choice(devices)
        print(number, step, chosen.home.name, flush=True)
        getattr(simulation, step)(chosen)
    for one in list(simulation.offline):
        simulation.go_offline(one)
    for _ in range(3):
        sent = [one.sync().sent for one in devices]

    assert not any(sent)
    assert {one.tree() for one in devices} == {devices[0].git("rev-parse", "main^{tree}", cwd=bare)}
    memories = devices[0].memories()
    texts = " ".join(memory.text for memory in memories)
    owed = [word for word, one in simulation.owed.items() if one not in simulation.forgotten]
    assert owed and [word for word in owed if word not in texts] == []
    assert not simulation.forgotten & {memory.id for memory in memories}
    assert "<<<<<<<" not in everything_in(bare)
    devices[0].git("gc", "--quiet", "--prune=now", cwd=bare)  # As the host does in its own time.
    for folder in (bare, *(one.folder for one in devices)):
        stored = everything_in(folder)
        assert [word for word in simulation.purged if word in stored] == [], folder
        devices[0].git("fsck", "--no-dangling", cwd=folder)
    print(Counter(steps), Counter(memory.status.value for memory in memories), len(owed), "owed")
