"""Structured logs and metrics. Neither holds a query, a URL or a key.

Each metric and dimension is billed by the month, so there are few metrics, and the detail goes to the log.
"""

import logging

from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

from scout_shared.errors import ScoutError
from scout_shared.schemas.base import Reply

logger = Logger(service="scout")


class _FaultCounter(logging.Handler):
    """Scout logs an error only for a bug or a bad setting, and each should reach the alarm."""

    def emit(self, record: logging.LogRecord) -> None:
        emit({"Faults": 1})


# The engine uses the standard `logging` module. This gives its lines the same JSON format.
_engine_log = logging.getLogger("scout_shared")
_engine_log.addHandler(logger.registered_handler)
_engine_log.addHandler(_FaultCounter(logging.ERROR))
_engine_log.propagate = False


def emit(counts: dict[str, int], latency_ms: int | None = None) -> None:
    """The one dimension is the stack's name, which the template gives as POWERTOOLS_SERVICE_NAME."""
    metrics = EphemeralMetrics(namespace="Scout")
    for name, count in counts.items():
        metrics.add_metric(name, MetricUnit.Count, count)
    if latency_ms is not None:
        metrics.add_metric("Latency", MetricUnit.Milliseconds, latency_ms)
    metrics.flush_metrics()


def observe(operation: str, seconds: float, result: Reply | ScoutError) -> None:
    code = result.code if isinstance(result, ScoutError) else None
    cached = getattr(result, "cached", None)
    logger.info(
        "operation",
        operation=operation,
        outcome=code or getattr(result, "status", "ok"),
        ms=round(1000 * seconds),
        cached=cached,
        attempts=[f"{attempt.name}:{attempt.outcome}:{attempt.ms}" for attempt in getattr(result, "attempts", [])],
    )
    counts = {"Unavailable": int(code == "unavailable")}
    emit(counts | ({} if cached is None else {"CacheHits": int(cached)}), round(1000 * seconds))
