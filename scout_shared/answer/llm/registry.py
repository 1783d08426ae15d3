"""The operator's model, whichever provider serves it. Every way in which it can fail becomes `model_unavailable`."""

import logging
from collections.abc import Callable, Sequence

from scout_shared.answer.llm.bedrock import Bedrock
from scout_shared.answer.llm.model import Completion, Model, RefusalError
from scout_shared.answer.llm.ollama import Ollama
from scout_shared.answer.llm.openai import OpenAi
from scout_shared.answer.llm.workers_ai import DEFAULT_MODEL, WorkersAi
from scout_shared.attempts import Outcome, Stopwatch
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.fetch import Fetcher
from scout_shared.schemas.ask import Message
from scout_shared.settings import Settings
from scout_shared.text.markup import one_line

logger = logging.getLogger(__name__)

PROVIDERS: dict[str, Callable[[str, Settings, Fetcher], Model]] = {
    "bedrock": Bedrock,
    "ollama": Ollama,
    "openai": OpenAi,
    "workers-ai": WorkersAi,
}
MAX_EXPLANATION_CHARS = 200


class ServerModel:
    def __init__(self, setting: str, settings: Settings, fetcher: Fetcher) -> None:
        self._provider, _, name = setting.partition(":")
        self._name = name or DEFAULT_MODEL  # only workers-ai may be set without a name
        self.id = f"{self._provider}:{self._name}"
        self._settings = settings
        self._fetcher = fetcher
        self._model: Model | None = None

    async def complete(self, messages: Sequence[Message], deadline: Deadline) -> Completion:
        watch = Stopwatch("model")
        outcome: Outcome = "error"
        retry_after = None
        try:
            self._model = self._model or PROVIDERS[self._provider](self._name, self._settings, self._fetcher)
            return await self._model.complete(messages, deadline)
        except RefusalError as refusal:
            outcome = "throttled" if refusal.status == 429 else "error"
            cause, retry_after = self._explained(refusal), refusal.retry_after
            retryable = refusal.status in (408, 429) or refusal.status >= 500
        except ScoutError as error:
            outcome = "timeout" if error.code == "timeout" else "error"
            cause, retryable = error.message, error.retryable
        except (ValueError, RecursionError):
            cause, retryable = (
                f"Its reply was not in the form that {self._provider} uses. Check SCOUT_MODEL_URL.",
                False,
            )
        raise ScoutError(
            "model_unavailable",
            f"The model {self.id} gave no answer. {cause}",
            retryable=retryable,
            retry_after=retry_after,
            attempts=[watch.stop(outcome, cause)],
        )

    def _explained(self, refusal: RefusalError) -> str:
        status, said = refusal.status, one_line(self._settings.scrubbed(refusal.said), MAX_EXPLANATION_CHARS)
        # These two explanations stay with the server: one may quote part of a key, the other what the model wrote.
        if status in (401, 403):
            what = "the AWS credentials and BedrockModelArns" if self._provider == "bedrock" else "SCOUT_MODEL_KEY"
            return f"Its server refused access ({status}). Check {what}."
        if status >= 500:
            logger.warning("The model's server answered %d: %s", status, said)
            return f"Its server failed ({status}). Try again; the operator's log has the details."
        advice = "Try later" if status in (408, 429) else "Check SCOUT_MODEL and SCOUT_MODEL_URL"
        return f"Its server answered {status}{f' ({said})' if said else ''}. {advice}."
