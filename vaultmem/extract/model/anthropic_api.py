"""The Anthropic API as a back end, through the official SDK and its retries."""

from __future__ import annotations

import os
from importlib.util import find_spec

from vaultmem.config import Settings
from vaultmem.extract.model.backend import (
    RETRY,
    Nonsense,
    Prompt,
    Reply,
    Unavailable,
    refused,
    timed_out,
)

LONGEST_ANSWER = 16_000
KEY_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
KEY_HINT = "Set a valid ANTHROPIC_API_KEY where the agent is started, then run `vaultmem capture`."


class AnthropicApi:
    name = "anthropic"
    is_cloud = True
    room = 16_000

    def __init__(self, settings: Settings) -> None:
        self.model = settings.summarizer_model or "claude-haiku-5-5"
        self._seconds = settings.summarizer_timeout

    @property
    def payer(self) -> str:
        return f"the key in {next(filter(os.environ.get, KEY_VARIABLES), KEY_VARIABLES[0])}"

    def prepare(self) -> None:
        if not find_spec("anthropic"):
            raise Unavailable(
                "The summarizer is anthropic, but the anthropic extra is not installed.",
                hint='Run `pip install ".[anthropic]"` in a checkout, '
                "or `pipx inject vaultmem anthropic`.",
            )
        if not any(map(os.environ.get, KEY_VARIABLES)):
            message = "The summarizer is anthropic, but ANTHROPIC_API_KEY is not set."
            raise Unavailable(message, KEY_HINT)

    def ask(self, prompt: Prompt) -> Reply:
        import anthropic

        schema = anthropic.transform_schema(prompt.schema)
        try:
            with anthropic.Anthropic(timeout=self._seconds) as client:
                message = client.messages.create(
                    model=self.model,
                    max_tokens=LONGEST_ANSWER,
                    system=prompt.instructions,
                    messages=[{"role": "user", "content": prompt.material}],
                    output_config={"format": {"type": "json_schema", "schema": schema}},
                )
        except anthropic.APIStatusError as error:
            raise refused(error.status_code, error.message, KEY_HINT) from None
        except anthropic.APITimeoutError:
            raise timed_out("The Anthropic API", self._seconds) from None
        except anthropic.APIConnectionError:
            hint = f"Check the connection and ANTHROPIC_BASE_URL. {RETRY}"
            raise Unavailable("Could not reach the Anthropic API.", hint) from None
        except (anthropic.AnthropicError, ValueError):
            message = None
        # A proxy's own page comes back from the SDK as a string.
        if not isinstance(message, anthropic.types.Message) or not message.usage:
            hint = "Check ANTHROPIC_BASE_URL and any proxy."
            raise Unavailable("The reply was invalid JSON, or not the Anthropic API's.", hint)
        tokens = message.usage.input_tokens + message.usage.output_tokens
        if message.stop_reason != "end_turn":
            raise Nonsense(f"The model stopped early: {message.stop_reason}.", tokens)
        return Reply("".join(part.text for part in message.content if part.type == "text"), tokens)
