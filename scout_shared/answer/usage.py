"""What model calls cost. A figure is actual, estimated or unknown, and a sum never hides an unknown part."""

from collections.abc import Sequence

from scout_shared.answer.llm.model import Completion
from scout_shared.answer.llm.workers_ai import NEURON_RATES
from scout_shared.schemas.ask import Amount, Message, Tally
from scout_shared.text.paging import estimate_tokens

_WORKERS_AI = "workers-ai:"
_UNKNOWN = Amount(basis="unknown", value=None)
_ZERO = Amount(basis="actual", value=0)

NO_CALLS = Tally(calls=0, input_tokens=_ZERO, output_tokens=_ZERO, neurons=None)


def one_call(model: str, messages: Sequence[Message], completion: Completion) -> Tally:
    read = _tokens(completion.input_tokens, sum(len(message.content) for message in messages))
    written = _tokens(completion.output_tokens, len(completion.text))
    neurons = _neurons(model.removeprefix(_WORKERS_AI), completion, read, written)
    return _call(model, read, written, neurons)


def failed_call(model: str) -> Tally:
    """The model may have run, and been billed, before the call failed."""
    return _call(model, _UNKNOWN, _UNKNOWN, _UNKNOWN)


def total(one: Tally, other: Tally) -> Tally:
    return Tally(
        calls=one.calls + other.calls,
        input_tokens=_sum(one.input_tokens, other.input_tokens),
        output_tokens=_sum(one.output_tokens, other.output_tokens),
        neurons=_sum(one.neurons, other.neurons) if one.neurons and other.neurons else one.neurons or other.neurons,
    )


def _call(model: str, read: Amount, written: Amount, neurons: Amount) -> Tally:
    in_neurons = model.startswith(_WORKERS_AI)
    return Tally(calls=1, input_tokens=read, output_tokens=written, neurons=neurons if in_neurons else None)


def _tokens(reported: float | None, characters: int) -> Amount:
    if reported is not None:
        return Amount(basis="actual", value=reported)
    # With no text to measure, the tokens may all have gone on reasoning.
    return Amount(basis="estimated", value=estimate_tokens(characters)) if characters else _UNKNOWN


def _neurons(name: str, completion: Completion, read: Amount, written: Amount) -> Amount:
    if completion.neurons is not None:
        return Amount(basis="actual", value=completion.neurons)
    if name not in NEURON_RATES or read.value is None or written.value is None:
        return _UNKNOWN
    input_rate, output_rate = NEURON_RATES[name]
    return Amount(basis="estimated", value=round((read.value * input_rate + written.value * output_rate) / 1e6, 6))


def _sum(one: Amount, other: Amount) -> Amount:
    if one.value is None or other.value is None:
        return _UNKNOWN
    is_actual = one.basis == other.basis == "actual"
    return Amount(basis="actual" if is_actual else "estimated", value=round(one.value + other.value, 6))
