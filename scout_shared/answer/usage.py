"""What model calls cost. A figure is actual, estimated or unknown; a sum with an unknown part is unknown."""

from collections.abc import Mapping, Sequence

from scout_shared.answer.llm.base import Completion
from scout_shared.answer.llm.registry import BY_NAME
from scout_shared.schemas.ask import Amount, Message, Tally
from scout_shared.text.paging import estimate_tokens

_UNKNOWN = Amount(basis="unknown", value=None)
_ZERO = Amount(basis="actual", value=0)

NO_CALLS = Tally(calls=0, input_tokens=_ZERO, output_tokens=_ZERO, neurons=None)


def one_call(model: str, messages: Sequence[Message], completion: Completion) -> Tally:
    read = _tokens(completion.input_tokens, sum(len(message.content) for message in messages))
    written = _tokens(completion.output_tokens, len(completion.text))
    neurons = _neurons(model, completion, read, written) if _neuron_rates(model) else None
    return Tally(calls=1, input_tokens=read, output_tokens=written, neurons=neurons)


def failed_call(model: str) -> Tally:
    """The model may have run, and been billed, before the call failed."""
    neurons = _UNKNOWN if _neuron_rates(model) else None
    return Tally(calls=1, input_tokens=_UNKNOWN, output_tokens=_UNKNOWN, neurons=neurons)


def total(one: Tally, other: Tally) -> Tally:
    return Tally(
        calls=one.calls + other.calls,
        input_tokens=_sum(one.input_tokens, other.input_tokens),
        output_tokens=_sum(one.output_tokens, other.output_tokens),
        neurons=_sum(one.neurons, other.neurons) if one.neurons and other.neurons else one.neurons or other.neurons,
    )


def _neuron_rates(model: str) -> Mapping[str, tuple[int, int]]:
    """Empty unless the model's provider bills in neurons. A model in the browser has no provider."""
    provider = BY_NAME.get(model.partition(":")[0])
    return provider.neuron_rates if provider else {}


def _tokens(reported: float | None, characters: int) -> Amount:
    if reported is not None:
        return Amount(basis="actual", value=reported)
    # With no text to measure, the tokens may all have gone on reasoning.
    return Amount(basis="estimated", value=estimate_tokens(characters)) if characters else _UNKNOWN


def _neurons(model: str, completion: Completion, read: Amount, written: Amount) -> Amount:
    if completion.neurons is not None:
        return Amount(basis="actual", value=completion.neurons)
    rates = _neuron_rates(model).get(model.partition(":")[2])
    if rates is None or read.value is None or written.value is None:
        return _UNKNOWN
    input_rate, output_rate = rates
    return Amount(basis="estimated", value=round((read.value * input_rate + written.value * output_rate) / 1e6, 6))


def _sum(one: Amount, other: Amount) -> Amount:
    if one.value is None or other.value is None:
        return _UNKNOWN
    is_actual = one.basis == other.basis == "actual"
    return Amount(basis="actual" if is_actual else "estimated", value=round(one.value + other.value, 6))
