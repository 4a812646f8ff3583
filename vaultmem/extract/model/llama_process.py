"""The process that holds the llama.cpp model: a task on stdin, the model's answer on stdout."""

from __future__ import annotations

import json
import os
import sys
from threading import Timer
from typing import Any

NO_LIBRARY, NO_MODEL = 3, 4
LONGEST_ANSWER = 2_500
#: Room for what the model's chat template adds.
TEMPLATE_TOKENS = 256


def main() -> int:
    task: dict[str, Any] = json.loads(sys.stdin.buffer.read())
    # If the worker is killed, no one else would end this process.
    watchdog = Timer(task["seconds"] + 5, os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    if sys.platform != "win32":
        os.nice(15)
    try:
        from llama_cpp import Llama, LlamaGrammar
    except (ImportError, OSError, RuntimeError) as error:
        sys.stderr.write(str(error))
        return NO_LIBRARY
    try:
        vocabulary = Llama(task["file"], vocab_only=True, verbose=False)
        length = len(vocabulary.tokenize((task["instructions"] + task["material"]).encode()))
        context = length + TEMPLATE_TOKENS + LONGEST_ANSWER
        model = Llama(task["file"], n_ctx=context, n_gpu_layers=-1, verbose=False)
    except ValueError:
        return NO_MODEL
    # Compiled here because `response_format` falls back to any JSON, silently, if this fails.
    grammar = LlamaGrammar.from_json_schema(json.dumps(task["schema"]), verbose=False)
    completion: Any = model.create_chat_completion(
        [
            {"role": "system", "content": task["instructions"]},
            {"role": "user", "content": task["material"]},
        ],
        grammar=grammar,
        temperature=0.2,
        max_tokens=LONGEST_ANSWER,
    )
    sys.stdout.buffer.write(completion["choices"][0]["message"]["content"].encode())
    return 0


if __name__ == "__main__":
    sys.exit(main())
