"""The process that holds the llama.cpp model: a task on stdin, the model's answer on stdout."""

from __future__ import annotations

import json
import os
import sys
from threading import Timer
from typing import Any

NO_LIBRARY, NO_MODEL, RAMBLED = 3, 4, 5
#: In tokens, and in characters.
LONGEST_ANSWER, LONGEST_STRING = 3_000, 300
#: So many characters, written a third time, are a loop.
LOOP_LENGTH = 240
#: Room for what the model's chat template adds.
TEMPLATE_TOKENS = 256


def main() -> int:
    task: dict[str, Any] = json.loads(sys.stdin.buffer.read())
    # If the worker is killed, no one else would end this process.
    watchdog = Timer(task["seconds"] + 5, os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    if sys.platform != "win32":
        os.nice(10)
    os.environ.pop("OPENBLAS_NUM_THREADS", None)  # The command's limit is meant for small matrices.
    try:
        from llama_cpp import Llama
        from llama_cpp.llama_grammar import LlamaGrammar
    except (ImportError, OSError, RuntimeError) as error:
        sys.stderr.write(str(error))
        return NO_LIBRARY
    try:
        vocabulary = Llama(task["file"], vocab_only=True, verbose=False)
        length = len(vocabulary.tokenize((task["instructions"] + task["material"]).encode()))
        context = length + TEMPLATE_TOKENS + LONGEST_ANSWER
        # Its threads wait for each other, so on a busy machine one for each core would crawl.
        threads = max(1, (os.cpu_count() or 2) // 2)
        model = Llama(
            task["file"], n_ctx=context, n_threads_batch=threads, n_gpu_layers=-1, verbose=False
        )
    except ValueError:
        return NO_MODEL
    chunks: Any = model.create_chat_completion(
        [
            {"role": "system", "content": task["instructions"]},
            {"role": "user", "content": task["material"]},
        ],
        # `response_format` would fall back to any JSON, silently, if the schema did not compile.
        grammar=LlamaGrammar.from_string(_grammar(task["schema"]), verbose=False),
        temperature=0.2,
        seed=os.getpid(),  # With the fixed default, a retry would give the same answer.
        max_tokens=LONGEST_ANSWER,
        stream=True,
    )
    text = ""
    for chunk in chunks:
        choice = chunk["choices"][0]
        text += choice["delta"].get("content") or ""
        # A small model that has begun to loop would go on for minutes.
        if choice["finish_reason"] == "length" or text.count(text[-LOOP_LENGTH:] or "-") > 2:
            return RAMBLED
    sys.stdout.buffer.write(text.encode())
    return 0


def _grammar(schema: dict[str, Any]) -> str:
    """The schema as GBNF, with strings that end and hold no raw control character.

    `maxLength` cannot say the first: it becomes nested groups, too deep for llama.cpp to parse.
    """
    from llama_cpp.llama_grammar import json_schema_to_gbnf

    rules: str = json_schema_to_gbnf(json.dumps(schema))
    rules = rules.replace("char*", f"char{{0,{LONGEST_STRING}}}")
    return rules.replace(r'[^"\\]', r'[^"\\\x00-\x1F]')


if __name__ == "__main__":
    sys.exit(main())
