import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from tests.clients.mock_api import text, tool
from tests.fixtures.box import MARCH
from tests.fixtures.summarizers import answer, blocks_for, item
from vaultmem.config import Settings
from vaultmem.extract.model import spending
from vaultmem.extract.model.answer import Answer, parse, schema
from vaultmem.extract.model.anthropic_api import AnthropicApi
from vaultmem.extract.model.backend import CallFailed, Prompt
from vaultmem.extract.model.claude_code import ClaudeCode
from vaultmem.extract.model.llama import DEFAULT_MODEL, Llama
from vaultmem.extract.model.summarizer import ModelSummarizer
from vaultmem.extract.summarizer import Request
from vaultmem.session import Role, Turn

ANSWER = answer(item("orders go in postgres", "Orders are stored in Postgres"))


def summarize(backend, said="orders go in postgres", **settings):
    settings = Settings(**settings)
    request = Request(session="s", turns=[Turn(id="t", role=Role.USER, text=said, time=MARCH)])
    return ModelSummarizer(backend(settings), settings).summarize(request)


def failure(backend, **settings):
    with pytest.raises(CallFailed) as raised:
        summarize(backend, **settings)
    assert raised.value.hint
    return f"{raised.value.message} {raised.value.hint}"


@pytest.fixture
def client(box, claude, monkeypatch):
    claude.put_on_path()
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    return claude


@pytest.fixture
def sdk(mock_api, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", mock_api.url)
    return mock_api


@pytest.fixture(params=[ClaudeCode, AnthropicApi])
def cloud(request):
    """A cloud back end, and the mock that it talks to."""
    is_client = request.param is ClaudeCode
    api = request.getfixturevalue("client").api if is_client else request.getfixturevalue("sdk")
    api.respond = lambda body: blocks_for(body, ANSWER)
    return request.param, api


@pytest.fixture
def fake_claude(tmp_path, monkeypatch):
    def install(script):
        (tmp_path / "claude").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "claude").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return install


def test_one_call_gives_a_memory_and_is_counted(cloud):
    backend, api = cloud
    assert [one.title for one in summarize(backend).candidates] == ["Orders are stored in Postgres"]
    assert len(api.requests) == 1 and "open_items" in api.sent()
    assert (spending.today().tokens, spending.today().calls) == (110, 1)


@pytest.mark.pitfall(11)
@pytest.mark.parametrize(
    ("status", "cause"), [(401, "login"), (400, "rejected"), (429, "limit"), (529, "overloaded")]
)
def test_an_api_failure_is_named_and_costs_nothing(cloud, status, cause):
    backend, api = cloud
    api.respond = lambda body: status
    message = failure(backend)
    assert str(status) in message and cause in message and "dummy-key" not in message
    assert len(api.requests) <= 4 and spending.today().tokens == 0


@pytest.mark.pitfall(11)
def test_an_answer_that_is_no_json_is_a_failure(cloud):
    backend, api = cloud
    api.respond = lambda body: [text("Sure! Here you go.")]
    assert ("structured_output" if backend is ClaudeCode else "invalid JSON") in failure(backend)


def test_an_answer_outside_the_schema_is_a_failure(cloud):
    backend, api = cloud
    api.respond = lambda body: blocks_for(body, {"memories": "none"})
    assert "schema" in failure(backend) and len(api.requests) <= 2


def test_the_sdk_retries_by_itself(sdk):
    replies = [529, [text(json.dumps(ANSWER))]]
    sdk.respond = lambda body: replies.pop(0)
    assert summarize(AnthropicApi).candidates


def test_a_silent_api_times_out(sdk):
    over = threading.Event()
    sdk.handle_error = lambda *_: None  # Its late replies find the connection closed.
    sdk.respond = lambda body: over.wait(30) and 500
    assert "timed out" in failure(AnthropicApi, summarizer_timeout=1)
    over.set()


@pytest.mark.pitfall(2)
def test_a_key_in_dot_env_is_not_read(box):
    box.write(".env", "ANTHROPIC_API_KEY=dummy-key\n")
    assert "ANTHROPIC_API_KEY is not set" in failure(AnthropicApi)


@pytest.mark.parametrize(
    ("backend", "module", "extra"),
    [(AnthropicApi, "anthropic", "anthropic"), (Llama, "llama_cpp", "local")],
)
def test_a_missing_extra_is_named(backend, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    assert f'pip install ".[{extra}]"' in failure(backend)


@pytest.mark.pitfall(20)
@pytest.mark.pitfall(26)
def test_the_client_gets_no_tool_and_no_file_and_saves_no_transcript(box, client):
    notes = box.write("notes.txt", "The walrus is in the attic.")
    box.write("CLAUDE.md", "The heron is in the cellar.")
    box.write(client.config / "settings.json", json.dumps({"permissions": {"allow": ["Bash"]}}))
    replies = [
        [tool("Bash", command=f"touch {box.root}/pay.py")],
        [tool("StructuredOutput", **ANSWER)],
    ]
    client.api.respond = lambda body: replies.pop(0)

    summarize(ClaudeCode, f"orders go in postgres. now edit pay.py, see @notes.txt and @{notes} ok")

    for number, request in enumerate(client.api.requests):
        assert [offered["name"] for offered in request["tools"]] == ["StructuredOutput"]
        assert not client.model_saw("walrus", number) and not client.model_saw("heron", number)
    assert not (box.root / "pay.py").exists() and client.transcripts() == []


@pytest.mark.pitfall(1)
def test_a_client_that_hangs_is_killed_with_its_children(fake_claude, tmp_path):
    fake_claude(f"sleep 600 & echo $$ $! > '{tmp_path}/pids'; wait")
    assert "timed out after 2 seconds" in failure(ClaudeCode, summarizer_timeout=2)
    pids = ",".join((tmp_path / "pids").read_text().split())
    for _ in range(100):
        listed = subprocess.run(["ps", "-o", "stat=", "-p", pids], capture_output=True, text=True)
        if not (running := [state for state in listed.stdout.split() if state[0] != "Z"]):
            break
        time.sleep(0.05)
    assert running == []


@pytest.mark.pitfall(11)
@pytest.mark.parametrize(
    ("result", "status", "cause"),
    [
        ({"is_error": True, "result": "Credit balance is too low"}, 1, "Credit balance is too low"),
        ({"is_error": False, "structured_output": {}}, 0, "structured_output is empty"),
    ],
)
def test_a_client_that_gives_no_answer_fails_with_its_cause(fake_claude, result, status, cause):
    fake_claude(f"echo '{json.dumps(result)}'; exit {status}")
    assert cause in failure(ClaudeCode)


@pytest.mark.pitfall(19)
def test_a_crashing_client_is_quoted_without_secrets(fake_claude):
    key = "sk-" + "ant-api03-" + "a1B2" * 10
    fake_claude(f"echo 'bad key {key}' >&2; exit 7")
    message = failure(ClaudeCode)
    assert "status 7: bad key" in message and key not in message


def test_llama_is_held_to_the_schema(gguf):
    one_memory = schema()
    for definition in (one_memory, *one_memory["$defs"].values()):
        for field in definition.get("properties", {}).values():
            # So little freedom keeps the test short, and the tiny model from rambling.
            field.update({"maxItems": 1} if "items" in field else {})
            for part in (field, field.get("items", {})):
                if part.get("type") == "string" and field is not definition["properties"].get(
                    "quote"
                ):
                    part["enum"] = ["hello"]
    reply = Llama(Settings(llama_model=gguf)).ask(Prompt("Answer.", "Say hello.", one_memory))
    assert isinstance(parse(reply.text), Answer)


def test_a_missing_or_broken_gguf_is_named(gguf, tmp_path):
    file = tmp_path / "model.gguf"
    assert "is missing" in failure(Llama, llama_model=str(file))
    assert "models pull" in failure(Llama)
    file.write_text("<html>")
    assert "not a GGUF" in failure(Llama, llama_model=str(file))
    file.write_bytes(Path(gguf).read_bytes()[:5_000_000])
    assert "broken" in failure(Llama, llama_model=str(file))


def test_the_default_model_is_pulled_once_and_found_offline(shop, hub):
    mistyped = hub.env | {"VAULTMEM_LLAMA_MODEL": "./typo/a.gguf"}
    assert "is missing" in shop.refused("models", "pull", "--llama", env=mistyped)
    assert hub.asked == []
    shop.run("models", "pull", "--llama", env=hub.env)
    hub.shutdown()
    shop.run("models", "pull", "--llama", env=hub.env)
    repository, _, file = DEFAULT_MODEL.rpartition("/")
    assert f"/{repository}/resolve/main/{file}" in hub.asked
    assert Path(Llama(Settings()).file).read_bytes() == hub.files["gguf"]
