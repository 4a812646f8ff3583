"""How vaultmem and each peer is installed, kept offline and driven.

Read a peer's defaults again before raising its version: what it sends, what it downloads, and
which processes it starts or ends.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download

from tests.benchmarks import measure
from tests.fixtures.box import EXECUTABLE, Box

ENVIRONMENTS = Path(__file__).parents[2] / ".cache/peers"
#: MemPalace's default, and smaller than the defaults of the other two.
MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_FILES = (
    "config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.txt",
)
#: memsearch and ChromaDB call methods that tokenizers 1.0 removed.
TOKENIZERS = "tokenizers==0.23.3"
HITS = 10


class Product:
    """`absent` gives the reason for each measure that does not apply.

    `api` is Python source that defines `search(query)`. `server` is an MCP server's command line,
    and `tool` its search tool with the arguments other than the query.
    """

    absent = {}

    def run(self, *args, stdin=""):
        """Seconds and output of one command."""
        return measure.timed(self.box, [self.program, *map(str, args)], stdin)


class Vaultmem(Product):
    name, program, python = "vaultmem", EXECUTABLE, sys.executable
    server, tool = (EXECUTABLE, "mcp"), ("search", {"limit": HITS})
    api = f"""
from vaultmem.api import open_vault
vault = open_vault(".")
search = lambda query: vault.search(query, limit={HITS})
"""

    def __init__(self, box):
        self.box = box

    def index(self):
        shutil.rmtree(self.box.data / "state")
        return self.run("reindex")

    def search(self, query):
        return self.run("search", query, "--limit", HITS, "--format", "json")

    def hook(self, event, transcript, **fields):
        return measure.hook(self.box, event, transcript, **fields)


class Peer(Product):
    def __init__(self, home, notes):
        scripts = self.install() / "bin"
        self.program, self.python = scripts / self.package, scripts / "python"
        self.box = Box(home)
        kept = {name: self.box.env[name] for name in ("HOME", "LANG", "PATH", "TZ")}
        assert not shutil.which("claude", path=kept["PATH"]), "a peer could call `claude`"
        self.box.env = kept | {
            "DO_NOT_TRACK": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_OFFLINE": "1",
            "ORT_DISABLE_TELEMETRY": "1",
        }
        # Each has a copy, because basic-memory writes into the front matter.
        self.notes = shutil.copytree(notes, self.box.root / "notes")
        self.configure()

    def install(self):
        """UV_PYTHON chooses the interpreter. basic-memory needs 3.12 or later."""
        folder = ENVIRONMENTS / self.package
        uv = shutil.which("uv") or sys.exit("The peers are installed with uv. Put it on PATH.")
        if not folder.exists():
            python = os.environ.get("UV_PYTHON", ">=3.12")
            create = [uv, "venv", "-q", "--no-project", "--no-python-downloads", "-p", python]
            subprocess.run([*create, folder], check=True)
        add = [uv, "pip", "install", "-q", "--compile-bytecode", "-p", folder]
        subprocess.run([*add, *self.requirements], check=True)
        return folder

    def place_model(self, folder, weights="model.onnx"):
        folder.mkdir(parents=True)
        for file in (*MODEL_FILES, f"onnx/{weights}"):
            shutil.copy(hf_hub_download(MODEL, file), folder / Path(file).name)

    def cache_model(self, cache, name, weights="model.onnx"):
        """Lay the model out as the hub's client would have downloaded `name`."""
        folder, revision = cache / f"models--{name.replace('/', '--')}", "0" * 40
        self.place_model(folder / "snapshots" / revision, weights)
        self.box.write(folder / "refs/main", revision)

    def hook(self, event, transcript, **fields):
        payload = measure.payload(self.box, event, transcript, **fields)
        return self.run(*self.hooks[event], stdin=payload)[0]


class BasicMemory(Peer):
    name, package = "basic-memory 0.24.1", "basic-memory"
    requirements = ("basic-memory==0.24.1",)
    absent = {"api": "documents none", "Stop": "installs none"}
    tool = ("search_notes", {"search_type": "hybrid", "page_size": HITS})
    hooks = {"SessionStart": ("hook", "session-start", "--harness", "claude")}

    def configure(self):
        probe = "import sqlite3; sqlite3.Connection.enable_load_extension"
        if subprocess.run([self.python, "-c", probe], capture_output=True).returncode:
            sys.exit(
                "basic-memory's vectors need a Python whose sqlite3 can load extensions, such as "
                f"uv's or conda-forge's. Name one in UV_PYTHON and delete {ENVIRONMENTS}."
            )
        self.server = (self.program, "mcp")
        models = self.box.home / "models"
        self.cache_model(models, "Qdrant/all-MiniLM-L6-v2-onnx")
        self.box.env |= {
            "BASIC_MEMORY_NO_PROMOS": "1",  # Also turns its analytics off.
            "FASTMCP_CHECK_FOR_UPDATES": "off",
            "FASTMCP_SHOW_SERVER_BANNER": "false",
        }
        settings = {
            "projects": {"main": {"path": str(self.notes)}},
            "default_project": "main",
            "auto_update": False,
            "index_changes": False,  # The file watcher.
            "logfire_enabled": False,
            "semantic_embedding_model": "sentence-transformers/all-MiniLM-L6-v2",
            "semantic_embedding_dimensions": 384,
            "semantic_embedding_cache_dir": str(models),
        }
        self.box.write(self.box.home / ".basic-memory/config.json", json.dumps(settings))
        self.box.write(".claude/settings.json", '{"basicMemory": {"primaryProject": "main"}}')

    def index(self):
        return self.run("reindex")

    def search(self, query):
        return self.run("tool", "search-notes", query, "--hybrid", "--page-size", HITS, "--json")


class Memsearch(Peer):
    name, package = "memsearch 0.4.23", "memsearch"
    requirements = ("memsearch[onnx]==0.4.23", TOKENIZERS)
    absent = dict.fromkeys(("mcp", "memory"), "has no server") | dict.fromkeys(
        ("Stop", "SessionStart"), "not in its wheel"
    )
    options = ("--provider", "onnx", "--model", MODEL)
    api = f"""
import asyncio
from memsearch import MemSearch
memory = MemSearch(embedding_provider="onnx", embedding_model="{MODEL}")
loop = asyncio.new_event_loop()
search = lambda query: loop.run_until_complete(memory.search(query, top_k={HITS}))
"""

    def configure(self):
        # It prefers 8-bit weights where a model has them, and its own default is such a model.
        self.cache_model(self.box.home / ".cache/huggingface/hub", MODEL, "model_quantized.onnx")

    def index(self):
        return self.run("index", self.notes, *self.options)

    def search(self, query):
        return self.run("search", query, "--top-k", HITS, "--json-output", *self.options)


class MemPalace(Peer):
    name, package, backend = "MemPalace 3.11.0", "mempalace", "chroma"
    requirements = ("mempalace==3.11.0", TOKENIZERS)
    tool = ("mempalace_search", {"limit": HITS})
    hooks = {
        event: ("hook", "run", "--hook", name, "--harness", "claude-code")
        for event, name in (("Stop", "stop"), ("SessionStart", "session-start"))
    }
    api = f"""
from mempalace.config import MempalaceConfig
from mempalace.searcher import search_memories
palace = MempalaceConfig().palace_path
search = lambda query: search_memories(query, palace, n_results={HITS})
"""

    def configure(self):
        self.server = (self.program.with_name("mempalace-mcp"),)
        # With a file missing here, ChromaDB would download the model from its own host.
        self.place_model(self.box.home / ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx")
        self.box.env["ANONYMIZED_TELEMETRY"] = "False"
        # Its update check is off until asked for. It embeds on half the cores unless told 0.
        settings = {"backend": self.backend, "embedding_threads": 0}
        self.box.write(self.box.home / ".config/mempalace/config.json", json.dumps(settings))

    def index(self):
        return self.run("mine", self.notes)

    def search(self, query):
        return self.run("search", query, "--results", HITS)


class MemPalaceExact(MemPalace):
    """Its other bundled local store."""

    name, backend = f"{MemPalace.name}, `sqlite_exact`", "sqlite_exact"


PEERS = (BasicMemory, Memsearch, MemPalace, MemPalaceExact)
