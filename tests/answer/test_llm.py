"""Each provider against synthetic replies in its service's shapes."""

import json

import pytest

from scout_shared.answer import usage
from scout_shared.answer.llm.base import Completion
from scout_shared.answer.llm.registry import ServerModel
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.schemas.ask import Message
from tests.support.web import Page, json_page, redirect

KEY = "model-key-for-tests"
MESSAGES = [Message(role="system", content="Be brief."), Message(role="user", content="Hello")]
COUNTS = {"prompt_tokens": 12, "completion_tokens": 3}
CHOICES = [{"message": {"content": "Hi", "reasoning": "Hmm"}, "finish_reason": "stop"}]
BLOCKS = [{"reasoningContent": {"reasoningText": {"text": "Hmm"}}}, {"text": "H"}, {"text": "i"}]
CONVERSE = {"output": {"message": {"content": BLOCKS}}, "usage": {"inputTokens": 12, "outputTokens": 3}}
OLLAMA = {"message": {"content": "Hi", "thinking": "Hmm"}, "done": True, "prompt_eval_count": 12, "eval_count": 3}
STREAM = [{"message": {"content": "H"}, "done": False}, OLLAMA | {"message": {"content": "i"}}]
MODELS = ["openai:m", "ollama:m", "workers-ai:m", "bedrock:m"]


@pytest.fixture
def make_model(make_engine, web):
    def make(name, answer, **settings):
        engine = make_engine(model=name, model_url=web.direct("/base", answer), model_key=KEY, **settings)
        return ServerModel(name, engine.settings, engine.fetcher)

    return make


async def complete(model, seconds=10):
    return await model.complete(MESSAGES, Deadline.after(seconds))


async def failure(model, seconds=10):
    with pytest.raises(ScoutError, match="model_unavailable") as caught:
        await complete(model, seconds)
    return caught.value


@pytest.mark.parametrize(
    ("name", "page", "path"),
    [
        ("openai:m", json_page({"choices": CHOICES, "usage": COUNTS}), "/chat/completions"),
        ("ollama:m:1b", json_page(OLLAMA), "/api/chat"),
        ("ollama:m", Page("\n".join(map(json.dumps, STREAM))), "/api/chat"),
        ("workers-ai:@cf/a/b", json_page({"result": {"response": "Hi", "usage": COUNTS}}), "/ai/run/@cf/a/b"),
        ("workers-ai:m", json_page({"result": {"response_text": "Hi", "usage": COUNTS}}), "/ai/run/m"),
        ("workers-ai", json_page({"result": {"choices": CHOICES, "usage": COUNTS}}), "/llama-3.1-8b-instruct-fast"),
        ("bedrock:us.m:0", json_page(CONVERSE), "/model/us.m%3A0/converse"),
    ],
)
async def test_the_text_and_counts_are_read_and_the_limits_sent(make_model, web, name, page, path):
    assert await complete(make_model(name, page)) == Completion("Hi", 12, 3)
    [visit] = web.visits
    options = visit.params.get("options") or visit.params.get("inferenceConfig") or visit.params
    assert visit.url.endswith(path)
    assert options["temperature"] == 0
    assert all(number in options.values() for number in (0.9, 2048))
    assert visit.headers["authorization"].startswith("AWS4" if "bedrock" in name else f"Bearer {KEY}")


@pytest.mark.parametrize("ending", ["", "/", "/ai", "/ai/run/", "/ai/run/@cf/a/b"])
async def test_a_workers_ai_address_may_end_anywhere_in_its_path(make_engine, web, ending):
    url = web.direct("/base", json_page({"result": {"response": "Hi"}})) + ending
    engine = make_engine(model="workers-ai:@cf/a/b", model_url=url)
    await complete(ServerModel("workers-ai:@cf/a/b", engine.settings, engine.fetcher))
    assert web.visits[0].url.endswith("/base/ai/run/@cf/a/b")


SPENT = {"choices": [{"message": {"content": None}, "finish_reason": "length"}], "usage": COUNTS}


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("openai:m", SPENT),
        ("ollama:m", {"message": {"content": "", "thinking": "Hmm"}, "done_reason": "length"}),
        ("workers-ai:m", {"result": {"response": "<think>Hmm", "usage": {"completion_tokens": 99}}}),
        ("bedrock:m", {"output": {"message": {"content": BLOCKS[:1]}}, "stopReason": "max_tokens"}),
    ],
)
async def test_tokens_that_all_went_on_reasoning_are_named_as_the_cause(make_model, name, body):
    error = await failure(make_model(name, json_page(body), model_max_tokens=99))
    assert "all 99 tokens on reasoning. Raise SCOUT_MODEL_MAX_TOKENS" in error.message


async def test_a_model_that_is_seen_to_reason_is_asked_for_low_effort(make_model, web):
    answered = {"choices": CHOICES, "usage": COUNTS}
    model = make_model("openai:m", lambda visit: json_page(answered if "reasoning_effort" in visit.params else SPENT))
    assert [await complete(model) for _ in range(2)] == [Completion("Hi", 24, 6), Completion("Hi", 12, 3)]
    assert [visit.params.get("reasoning_effort") for visit in web.visits] == [None, "low", "low"]


async def test_bedrock_asks_for_low_effort_until_that_is_refused(make_model, web):
    answers = iter([json_page({"message": "Unknown parameter: 'reasoning_effort'."}, 400), json_page(CONVERSE)])
    await complete(make_model("bedrock:openai.gpt-oss-20b-1:0", lambda _: next(answers)))
    sent = [visit.params.get("additionalModelRequestFields") for visit in web.visits]
    assert sent == [{"reasoning_effort": "low"}, None]


@pytest.mark.parametrize(
    ("status", "reason", "advice"),
    [
        (403, "The role is not authorized to perform the AWS Marketplace actions", "aws-marketplace:Subscribe"),
        (404, "Model use case details have not been submitted", "use-case form"),
        (403, "The role is not authorized to perform: bedrock:InvokeModel on a:b", "in each region"),
        (400, "Invocation with on-demand throughput isn't supported", "inference profile"),
        (403, "The signature does not match", "AWS credentials"),
    ],
)
async def test_a_refusal_by_bedrock_keeps_its_reason_and_says_what_to_do(make_model, status, reason, advice):
    body = {"message": f"{reason}\n\nx-amz-security-token:session-token"}
    message = (await failure(make_model("bedrock:m", json_page(body, status)))).message
    assert (reason in message, advice in message, "session-token" in message) == (True, True, False)


@pytest.mark.parametrize(
    ("name", "status", "body", "said", "retryable"),
    [
        ("openai:m", 401, {"error": {"message": f"Wrong key {KEY[:9]}***"}}, "SCOUT_MODEL_KEY", False),
        ("openai:m", 400, {"error": {"message": f"No quota for {KEY}"}}, "No quota for [key]", False),
        ("ollama:m", 404, {"error": "pull m first"}, "pull m first", False),
        ("ollama:m", 500, {"error": "out of memory"}, "(500)", True),
        ("workers-ai:m", 429, {"success": False, "errors": [{"code": 4006, "message": "Spent"}]}, "Spent", True),
        ("workers-ai:m", 200, {"success": False, "errors": [], "result": {}}, "not in the form", False),
        ("workers-ai:m", 200, {"success": False, "errors": [{"message": "No such model"}]}, "No such model", False),
        ("openai:m", 200, {"error": {"message": f"No credit on {KEY}"}}, "No credit on [key]", False),
        ("workers-ai:m", 410, {"errors": [{"message": "Deprecated"}]}, "has been retired", False),
        ("bedrock:m", 403, {"message": "Bad token"}, "BedrockModelArns", False),
        ("bedrock:m", 400, {"message": "No such model"}, "No such model", False),
        ("bedrock:m", 429, {"message": "Slow down"}, "Slow down", True),
    ],
)
async def test_an_error_says_what_to_do_and_holds_no_key(make_model, name, status, body, said, retryable):
    error = await failure(make_model(name, json_page(body, status)))
    assert (said in error.message, error.retryable) == (True, retryable)
    assert KEY[:9] not in json.dumps(error.body())


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("body", ["<html>", "{}", "", "[1]"])
async def test_a_reply_of_another_shape_is_an_error(make_model, name, body):
    assert "not in the form" in (await failure(make_model(name, Page(body)))).message


@pytest.mark.parametrize("name", MODELS)
async def test_a_call_ends_at_its_deadline(make_model, web, name):
    assert (await failure(make_model(name, web.hang), 0.1)).attempts[0].outcome == "timeout"


async def test_the_key_follows_no_redirect(make_model, web):
    await failure(make_model("openai:m", redirect(f"{web.origin}/elsewhere", 307)))
    assert not web.visits_to("elsewhere")


async def test_options_that_a_reasoning_model_refuses_are_dropped_for_good(make_model, web):
    def answer(visit):
        complaints = {"max_tokens": "Use max_completion_tokens", "top_p": "No top_p", "temperature": "No temperature"}
        said = [complaint for name, complaint in complaints.items() if name in visit.params]
        return json_page({"error": {"message": said[0]}}, 400) if said else json_page({"choices": CHOICES})

    model = make_model("openai:m", answer)
    assert [(await complete(model)).text for _ in range(2)] == ["Hi", "Hi"]
    assert (len(web.visits), web.visits[-1].params["max_completion_tokens"]) == (5, 2048)


async def test_bedrock_keeps_temperature_where_a_model_takes_only_one(make_model, web):
    def answer(visit):
        both = "topP" in visit.params["inferenceConfig"]
        return json_page({"message": "Give temperature or top_p, not both"}, 400) if both else json_page(CONVERSE)

    await complete(make_model("bedrock:m", answer))
    assert web.visits[-1].params["inferenceConfig"] == {"maxTokens": 2048, "temperature": 0}


@pytest.mark.parametrize(
    ("name", "reported", "neurons"),
    [
        ("@cf/meta/llama-3.1-8b-instruct-fast", 1.5, ("actual", 1.5)),
        ("@cf/meta/llama-3.1-8b-instruct-fast", None, ("unknown", None)),
        ("@cf/meta/llama-3.1-8b-instruct-fp8-fast", None, ("estimated", 7.6058)),
    ],
)
def test_neurons_are_estimated_only_from_the_models_own_rate(name, reported, neurons):
    amount = usage.one_call(f"workers-ai:{name}", MESSAGES, Completion("Hi", 1000, 100, reported)).neurons
    assert (amount.basis, amount.value) == neurons


def test_a_sum_is_only_as_sure_as_its_least_sure_part():
    counted = usage.one_call("workers-ai:m", MESSAGES, Completion("Hi", 12, 3, 1.5))
    both = usage.total(counted, usage.one_call("workers-ai:m", MESSAGES, Completion("Hi there")))
    assert (both.output_tokens.basis, both.output_tokens.value) == ("estimated", 5)
    assert usage.total(both, counted).neurons.body() == {"basis": "unknown", "value": None}
