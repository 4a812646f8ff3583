"""Drive the real clients against the mock, in a box's scratch home and project."""

import json
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.clients.mock_api import MockApi


class Client:
    def __init__(self, program, box):
        self.program, self.box, self.api = str(program), box, MockApi()
        #: Added to the box's environment. Nothing else is inherited.
        self.extra = {}

    @property
    def env(self):
        node = shutil.which("node")
        path = [self.box.env["PATH"], *([os.path.dirname(node)] if node else [])]
        return self.box.env | {"PATH": os.pathsep.join(path)} | self.extra

    def run(self, *arguments, stdin="", cwd=None):
        return subprocess.run(
            [self.program, *map(str, arguments)],
            input=stdin,
            cwd=cwd or self.box.root,
            env=self.env,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )

    def model_saw(self, needle, request=-1):
        return needle in self.api.sent(request)

    def leftovers(self):
        """The processes still running in the scratch home, where the system has /proc to tell."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "cwd").readlink().is_relative_to(self.box.home):
                    found.append(int(process.name))
        return [pid for pid in found if pid != os.getpid()]


class Claude(Client):
    def __init__(self, program, box):
        super().__init__(program, box)
        self.config = Path(box.env.get("CLAUDE_CONFIG_DIR") or box.home / ".claude")
        temporary = box.home / "client-tmp"
        temporary.mkdir(exist_ok=True)
        self.extra = {
            "CLAUDE_CODE_TMPDIR": str(temporary),
            "ANTHROPIC_API_KEY": "dummy-key",
            "ANTHROPIC_BASE_URL": self.api.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # Both clients go on without an MCP server that is slow, as on a busy machine.
            "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "30000",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def ask(self, prompt, *flags, cwd=None):
        """One headless turn. Returns the client's JSON result."""
        done = self.run("-p", "--output-format", "json", *flags, stdin=prompt, cwd=cwd)
        assert done.stdout.strip(), f"claude exited {done.returncode}: {done.stderr}"
        return json.loads(done.stdout)

    def put_on_path(self):
        """Let vaultmem find this client as `claude`, pointed at the mock."""
        folder = self.box.home / "client-bin"
        folder.mkdir()
        (folder / "claude").symlink_to(self.program)
        self.box.env.update(self.extra, PATH=f"{folder}{os.pathsep}{self.box.env['PATH']}")

    def transcripts(self):
        return sorted((self.config / "projects").rglob("*.jsonl"))


class Codex(Client):
    def __init__(self, program, box):
        super().__init__(program, box)
        self.config = Path(box.env.get("CODEX_HOME") or box.home / ".codex")
        self.config.mkdir(exist_ok=True)
        self.extra = {"MOCK_API_KEY": "dummy-key"}
        self.configure(f"""
            model = "mock-model"
            model_provider = "mock"
            mcp_optional_startup_grace_ms = 30000
            check_for_update_on_startup = false
            [analytics]
            enabled = false
            [features]
            plugins = false
            [model_providers.mock]
            name = "mock"
            base_url = "{self.api.url}/v1"
            env_key = "MOCK_API_KEY"
            wire_api = "responses"
        """)

    def configure(self, toml):
        with open(self.config / "config.toml", "a", encoding="utf-8") as file:
            file.writelines(f"{line.strip()}\n" for line in toml.strip().splitlines())

    def ask(self, prompt, *flags, cwd=None):
        """One headless turn. Returns the last reply."""
        done = self.run("exec", *flags, "-", stdin=prompt, cwd=cwd)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def hooks(self):
        """The hooks as the client itself lists them, each with its key, hash and trust."""
        messages = [
            {
                "id": 1,
                "method": "initialize",
                "params": {"clientInfo": {"name": "t", "version": "1"}},
            },
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.box.root)]}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        argv = [self.program, "app-server"]
        with subprocess.Popen(argv, env=self.env, cwd=self.box.root, **pipes) as server:
            server.stdin.write("".join(json.dumps(m) + "\n" for m in messages).encode())
            server.stdin.flush()
            answer = next(m for m in map(json.loads, server.stdout) if m.get("id") == 2)
            server.communicate(timeout=60)
        return answer["result"]["data"][0]["hooks"]

    def trust_hooks(self):
        """Store what the client stores when a user trusts the hooks in its terminal UI."""
        for hook in self.hooks():
            key = json.dumps(hook["key"], ensure_ascii=False)
            self.configure(f'[hooks.state.{key}]\ntrusted_hash = "{hook["currentHash"]}"')

    def trust_project(self):
        key = json.dumps(str(self.box.root), ensure_ascii=False)
        self.configure(f'[projects.{key}]\ntrust_level = "trusted"')

    def transcripts(self):
        return sorted((self.config / "sessions").rglob("*.jsonl"))
