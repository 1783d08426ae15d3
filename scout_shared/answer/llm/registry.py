"""The table of language-model providers, and the client for the one that SCOUT_MODEL names.

To add a provider, write a class that implements `LanguageModel`, list it in `PROVIDERS`, and allow its name in the
check of SCOUT_MODEL in settings.py.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from scout_shared.answer.llm.base import Completion, LanguageModel, ModelStatusError
from scout_shared.answer.llm.bedrock import Bedrock
from scout_shared.answer.llm.ollama import Ollama
from scout_shared.answer.llm.openai import OpenAi
from scout_shared.answer.llm.workers_ai import DEFAULT_MODEL, NEURON_RATES, WorkersAi
from scout_shared.attempts import Outcome, Stopwatch
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.fetch import Fetcher
from scout_shared.schemas.ask import Message
from scout_shared.settings import Settings
from scout_shared.text.markup import one_line

logger = logging.getLogger(__name__)

MAX_EXPLANATION_CHARS = 400

_ADVICE = {408: "Try later", 410: "The model has been retired; set SCOUT_MODEL to another", 429: "Try later"}


@dataclass(frozen=True, slots=True)
class ModelProvider:
    name: str  # the part of SCOUT_MODEL before the colon
    build: Callable[[str, Settings, Fetcher], LanguageModel]  # takes the model's name
    default_model: str = ""
    # For a provider that bills in neurons: each model's rates for a million input and output tokens.
    neuron_rates: Mapping[str, tuple[int, int]] = field(default_factory=dict)


PROVIDERS = (
    ModelProvider("bedrock", Bedrock),
    ModelProvider("ollama", Ollama),
    ModelProvider("openai", OpenAi),
    ModelProvider("workers-ai", WorkersAi, default_model=DEFAULT_MODEL, neuron_rates=NEURON_RATES),
)
BY_NAME = {provider.name: provider for provider in PROVIDERS}


class ServerModel:
    """The model that the server calls. Every failure is raised as `model_unavailable`."""

    def __init__(self, setting: str, settings: Settings, fetcher: Fetcher) -> None:
        provider, _, name = setting.partition(":")
        self._provider = BY_NAME[provider]
        self._name = name or self._provider.default_model
        self.id = f"{provider}:{self._name}"
        self._settings = settings
        self._fetcher = fetcher
        self._model: LanguageModel | None = None

    async def complete(self, messages: Sequence[Message], deadline: Deadline) -> Completion:
        watch = Stopwatch("model")
        outcome: Outcome = "error"
        retry_after = None
        try:
            self._model = self._model or self._provider.build(self._name, self._settings, self._fetcher)
            completion = await self._model.complete(messages, deadline)
            if not completion.ran_out_reasoning:
                return completion
            cause = (
                f"It spent all {self._settings.model_max_tokens} tokens on reasoning. "
                "Raise SCOUT_MODEL_MAX_TOKENS, or choose a model that reasons less."
            )
            retryable = False
        except ModelStatusError as error:
            outcome = "throttled" if error.status == 429 else "error"
            cause, retry_after = self._explained(error), error.retry_after
            retryable = error.status in (408, 429) or error.status >= 500
        except ScoutError as error:
            outcome = "timeout" if error.code == "timeout" else "error"
            cause, retryable = error.message, error.retryable
        except (ValueError, RecursionError):
            cause = f"Its reply was not in the form that {self._provider.name} uses. Check SCOUT_MODEL_URL."
            retryable = False
        raise ScoutError(
            "model_unavailable",
            f"The model {self.id} gave no answer. {cause}",
            retryable=retryable,
            retry_after=retry_after,
            attempts=[watch.stop(outcome, cause)],
        )

    def _explained(self, error: ModelStatusError) -> str:
        status, message = error.status, one_line(self._settings.scrubbed(error.message), MAX_EXPLANATION_CHARS)
        # The caller never sees these two messages: one may quote part of a key, the other unverified model output.
        if status in (401, 403) and not error.advice:
            return f"Its server refused access ({status}). Check SCOUT_MODEL_KEY."
        if status >= 500:
            logger.warning("The model's server answered %d: %s", status, message)
            return f"Its server failed ({status}). Try again; the operator's log has the details."
        advice = error.advice or _ADVICE.get(status, "Check SCOUT_MODEL and SCOUT_MODEL_URL")
        return f"Its server answered {status}{f' ({message})' if message else ''}. {advice}."
