"""Preparing, loading and downloading embedding models."""

import json
import random
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from vaultmem.config import Settings
from vaultmem.errors import VaultmemError
from vaultmem.index import embedding, hub, models
from vaultmem.workflows.setup.models import describe, ensure


def load(model):
    return embedding.load(Settings(embedding_model=str(model)), "en")


def closer(embedder, text, near, far):
    vectors = embedder.encode([text, near, far])
    return vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.1


def test_each_model_knows_its_languages(english_model, multilingual_model):
    english, multilingual = load(english_model), load(multilingual_model)

    assert closer(english, "what does it cost", "the price is in dollars", "the server is down")
    assert closer(multilingual, "数据库", "database", "holiday")
    assert [english.covers(t) for t in ("café", "退款走retry重试", "привет")] == [
        True,
        False,
        False,
    ]
    assert [multilingual.covers(t) for t in ("café", "退款", "よやく")] == [True] * 3


@pytest.mark.parametrize("model", ["english_model", "multilingual_model"])
def test_a_text_gets_the_same_vector_alone_and_in_bulk(request, model):
    embedder, chance = load(request.getfixturevalue(model)), random.Random(3)
    parts = [*"abeZ09 _-.#\n\t退款龘重试予約ガé😀\ud83eп，\x00\x1b", "getTotal", "[UNK]", "x" * 99]
    texts = ["".join(chance.choices(parts, k=chance.randrange(30))) for _ in range(500)]

    in_bulk = embedder.encode([*texts, "filler " * embedding.BULK])[:-1]

    assert np.allclose(embedder.encode(texts), in_bulk, atol=1e-4)


def test_a_long_text_is_read_to_its_end(english_model):
    assert closer(load(english_model), "the " * 600 + "giraffe " * 50, "giraffe", "violin")


def test_model2vec_reads_what_we_store(multilingual_model):
    from model2vec import StaticModel

    texts = ["Orders live in PostgreSQL.", "订单存在数据库里"]

    theirs = StaticModel.from_pretrained(multilingual_model).encode(texts)

    assert np.allclose(theirs, load(multilingual_model).encode(texts), atol=1e-4)


@pytest.fixture
def static_folder(tmp_path):
    """A tiny model in the layout of the published model2vec ones."""
    folder = tmp_path / "tiny"
    folder.mkdir()
    vocabulary = {"[PAD]": 0, "[UNK]": 1, "cat": 2, "dog": 3, "##s": 4}
    splitter = {"type": "WordPiece", "continuing_subword_prefix": "##", "vocab": vocabulary}
    (folder / models.TOKENIZER).write_text(json.dumps({"model": splitter}))
    tensors = {
        "embeddings": np.eye(3, dtype=np.float16),
        "mapping": np.array([0, 0, 0, 1, 2]),
        "weights": np.array([1, 1, 3, 1, 4], np.float32),
    }
    save_file(tensors, folder / models.WEIGHTS)
    return folder


def test_a_static_model_in_a_folder_keeps_its_own_weights(static_folder):
    vectors = load(static_folder).encode(["Cats!", "dog", "?"])

    assert np.allclose(vectors, [[0.6, 0, 0.8], [0, 1, 0], [0, 0, 0]])


@pytest.mark.pitfall(25)
def test_new_files_in_a_folder_make_a_new_model(static_folder):
    before = load(static_folder).id

    save_file({"embeddings": np.eye(5, dtype=np.float32)}, static_folder / models.WEIGHTS)

    assert load(static_folder).id != before


@pytest.mark.pitfall(25)
def test_changing_the_model_rebuilds_the_index(shop, english_model, static_folder):
    kept = shop.remember("The cat needs a veterinarian.")["id"]
    shop.remember("Dogs are kept outside.")

    for model, query in ((english_model, "kitten"), ("none", "cat"), (static_folder, "cat")):
        found = shop.rows("search", query, env={"VAULTMEM_EMBEDDING_MODEL": model})
        assert found[0]["id"] == kept


@pytest.mark.parametrize("size", [0, 100, 1_000_000])
def test_a_damaged_model_leaves_keywords_and_names_the_fix(shop, english_model, tmp_path, size):
    folder = Path(shutil.copytree(english_model, tmp_path / "model"))
    shop.env["VAULTMEM_EMBEDDING_MODEL"] = str(folder)
    shop.remember("Orders live in PostgreSQL.")
    shop.run("reindex")
    with open(folder / models.WEIGHTS, "r+b") as file:
        file.truncate(size)

    assert shop.rows("recall", "do orders live in postgresql?")
    assert "models pull" in describe(Settings(embedding_model=str(folder)), "en").offer


@pytest.mark.parametrize("name", ["./typo", "/no/such", "typo", "a/b/c"])
def test_a_mistyped_folder_is_not_sent_to_the_hub(name, monkeypatch):
    monkeypatch.delattr(hub, "download")

    assert load(name) is None
    with pytest.raises(VaultmemError, match="not a folder"):
        models.fetch((name,))


def test_a_folder_that_holds_no_model_is_refused(shop):
    folder = shop.write("junk/tokenizer.json", "[1]").parent

    assert "as an embedding model" in shop.refused("models", "pull", folder)


def test_privacy_mode_downloads_nothing_unasked(monkeypatch):
    monkeypatch.delattr(hub, "download")

    assert "models pull" in ensure(Settings(local_only=True), "en")


@pytest.mark.pitfall(24)
def test_a_hub_that_never_answers_is_given_up(box):
    code = "from vaultmem.index import hub; hub.FIRST_ANSWER = 1\n"
    code += "from vaultmem.__main__ import main; main()"
    with socket.create_server(("127.0.0.1", 0)) as hub:
        env = box.env | {"VAULTMEM_EMBEDDING_MODEL": "", "HF_HOME": str(box.home / "hub")}
        env["HF_ENDPOINT"] = f"http://127.0.0.1:{hub.getsockname()[1]}"
        command = [sys.executable, "-c", code, "init"]

        printed = subprocess.check_output(command, env=env, text=True, timeout=120)

    assert "stalled" in printed
    assert "keywords only" in printed


def test_status_offers_the_multilingual_model_and_pull_switches_to_it(shop, multilingual_model):
    shop.env["VAULTMEM_EMBEDDING_MODEL"] = ""
    shop.run("models", "pull")
    shop.remember("Заказы хранятся в базе данных.")
    assert "models pull multilingual" in shop.run("status")

    assert "multilingual" in shop.run("models", "pull", "multilingual")

    assert "models pull" not in shop.run("status")
    assert shop.rows("search", "database orders", "--mode", "semantic")
