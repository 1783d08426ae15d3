"""The ask operation, and `prepare` and `finish`, which split it in two for a model in the caller's browser."""

import secrets

from scout_shared.answer import usage
from scout_shared.answer.conversation import Conversation, Conversations
from scout_shared.answer.followups import resolve
from scout_shared.answer.llm.base import Completion
from scout_shared.answer.llm.registry import ServerModel
from scout_shared.answer.packet import PacketBuilder
from scout_shared.answer.turn import Draft, Drafts, Turn, TurnResult
from scout_shared.attempts import Stopwatch
from scout_shared.deadline import Call
from scout_shared.document import Notice
from scout_shared.errors import ScoutError
from scout_shared.net.fetch import Fetcher
from scout_shared.schemas.ask import AskReply, AskRequest, DraftPrompt, DraftReply, FinishRequest, Usage
from scout_shared.settings import Settings
from scout_shared.store.base import TimedStore
from scout_shared.threads import COMPUTE

CLOSING_SECONDS = 1.0  # reserved for the review and for saving the conversation
BROWSER_MAX_TOKENS = 320  # enough for the longest answer that passes

_NO_MODEL = "No model is set, so nothing was worded; any evidence is in passages. The operator can set SCOUT_MODEL."
_NOT_SAVED = Notice("conversation_not_stored", "The store failed, so a follow-up will not know of this turn.")


class Asker:
    def __init__(self, settings: Settings, fetcher: Fetcher, store: TimedStore, packet_builder: PacketBuilder) -> None:
        self._model = ServerModel(settings.model, settings, fetcher) if settings.model else None
        self._browser_model = settings.browser_model
        self._packet_builder = packet_builder
        self._conversations = Conversations(store)
        self._drafts = Drafts(store)

    async def ask(self, request: AskRequest, call: Call) -> AskReply:
        if self._model is None:
            raise await self._evidence_only(request, call)
        conversation, turn = await self._begin(self._model.id, request, call)
        try:
            answer = turn.without_model() or await _generate(self._model, turn, call)
        except ScoutError:
            await self._save_usage(conversation, turn, call)
            raise
        return await self._close(conversation, turn, answer, call)

    async def prepare(self, request: AskRequest, call: Call) -> DraftReply:
        conversation, turn = await self._begin(self._in_browser(), request, call)
        if answer := turn.without_model():
            return DraftReply(reply=await self._close(conversation, turn, answer, call))
        if request.conversation_id is None:
            await self._conversations.save(conversation, call)
        return await self._prompt_for_browser(conversation, turn, call)

    async def finish(self, request: FinishRequest, call: Call) -> DraftReply:
        self._in_browser()
        draft_id = request.draft_id.strip()
        draft = await self._drafts.load(draft_id, call)
        if draft.outcome:
            return draft.outcome
        conversation, turn = draft.conversation, draft.turn
        if turn.is_exhausted:
            raise turn.ungrounded()
        try:
            answer = await COMPUTE.run(turn.take, Completion(request.text))
        except ScoutError:
            await self._save_usage(conversation, turn, call)
            await self._drafts.save(draft_id, draft, call)
            raise
        if answer:
            outcome = DraftReply(reply=await self._close(conversation, turn, answer, call))
        else:
            outcome = await self._prompt_for_browser(conversation, turn, call)
        await self._drafts.save(draft_id, Draft(turn=turn, conversation=conversation, outcome=outcome), call)
        return outcome

    def _in_browser(self) -> str:
        if not self._browser_model:
            message = "Answering in the browser is off. The operator can set SCOUT_BROWSER_MODEL."
            raise ScoutError("model_unavailable", message, retryable=False)
        return f"browser:{self._browser_model}"

    async def _begin(self, model: str, request: AskRequest, call: Call) -> tuple[Conversation, Turn]:
        conversation = await self._conversations.open(request.conversation_id, call)
        question = resolve(request.question, conversation)
        if question != request.question and not (request.corpus or request.urls):
            # The rewritten question may contain words from a private corpus, which must not reach a search engine.
            request = request.model_copy(update={"corpus": conversation.corpus})
        packet = await self._packet_builder.build(request, question, call)
        return conversation.model_copy(update={"corpus": request.corpus}), await COMPUTE.run(Turn.begin, model, packet)

    async def _evidence_only(self, request: AskRequest, call: Call) -> ScoutError:
        try:
            _, turn = await self._begin("", request, call)
        except ScoutError as error:
            if not error.retryable:
                return error
            message = f"{_NO_MODEL} Research failed too: {error.message}"
            return ScoutError("model_unavailable", message, retryable=False, attempts=error.attempts, passages=[])
        return turn.error("model_unavailable", _NO_MODEL)

    async def _prompt_for_browser(self, conversation: Conversation, turn: Turn, call: Call) -> DraftReply:
        draft_id = f"dr_{secrets.token_hex(16)}"
        if not await self._drafts.save(draft_id, Draft(turn=turn, conversation=conversation), call):
            failure = ScoutError("unavailable", "The store failed, so a draft could not be verified later. Try again.")
            raise turn.error(failure.code, failure.message, failure)
        prompt = DraftPrompt(
            draft_id=draft_id,
            conversation_id=conversation.id,
            messages=await COMPUTE.run(turn.messages),
            max_tokens=BROWSER_MAX_TOKENS,
            passages=turn.packet.passages,
            contract=turn.contract,
        )
        return DraftReply(prompt=prompt)

    async def _with_usage(self, conversation: Conversation, turn: Turn, call: Call) -> Conversation:
        """Adds this turn's usage. The conversation is reloaded, since another turn may have ended meanwhile."""
        latest = await self._conversations.find(conversation.id, call) or conversation
        spent = usage.total(latest.usage, turn.spent)
        return latest.model_copy(update={"usage": spent, "corpus": conversation.corpus})

    async def _save_usage(self, conversation: Conversation, turn: Turn, call: Call) -> None:
        """Records the usage of a turn that ended in an error."""
        await self._conversations.save(await self._with_usage(conversation, turn, call), call)

    async def _close(self, conversation: Conversation, turn: Turn, answer: TurnResult, call: Call) -> AskReply:
        conversation, packet = await self._with_usage(conversation, turn, call), turn.packet
        reply = AskReply(
            status=answer.status,
            answer=answer.text,
            question=packet.question,
            passages=packet.passages,
            claims=answer.claims,
            contract=turn.contract,
            conversation_id=conversation.id,
            usage=Usage(model=turn.model, turn=turn.spent, conversation=conversation.usage),
            sources=packet.sources,
            warnings=packet.warnings + answer.warnings,
            attempts=turn.attempts,
        )
        remembered = reply if packet.storable else reply.model_copy(update={"claims": []})
        if await self._conversations.save(conversation.after(remembered), call):
            return reply
        return reply.model_copy(update={"warnings": [*reply.warnings, _NOT_SAVED]})


async def _generate(model: ServerModel, turn: Turn, call: Call) -> TurnResult:
    while True:
        call.progress("Repairing the answer" if turn.faults else "Wording the answer")
        watch = Stopwatch("model")
        try:
            draft = await model.complete(await COMPUTE.run(turn.messages), call.deadline.less(CLOSING_SECONDS))
        except ScoutError as error:
            turn.note_failure(error)
            if turn.faults:
                return await COMPUTE.run(turn.quoted)
            raise turn.error("model_unavailable", error.message, error) from None
        turn.attempts = [*turn.attempts, watch.stop("ok")]
        if answer := await COMPUTE.run(turn.take, draft):
            return answer
