"""The scheduled function that tries each search provider."""

from dataclasses import asdict
from typing import Any

from scout_shared.surfaces.aws.instance import Instance, LambdaContext, deadline_of
from scout_shared.surfaces.aws.telemetry import emit, logger


class ProbeHandler:
    def __init__(self) -> None:
        self._instance = Instance()

    def __call__(self, event: object, context: LambdaContext) -> dict[str, Any]:
        searcher, deadline = self._instance.engine().searcher, deadline_of(context)
        attempts = self._instance.run(searcher.probe(deadline))
        providers = self._instance.run(searcher.health(deadline))
        for attempt in attempts:
            logger.info("probe", provider=attempt.name, outcome=attempt.outcome, ms=attempt.ms, detail=attempt.detail)
        # A paid provider is not probed, and counts as working until real searches open its breaker.
        failed = {attempt.name for attempt in attempts if attempt.outcome not in ("ok", "skipped")}
        working = [
            each
            for each in providers
            if each.general and each.state == "closed" and each.name not in failed and each.quota_left != 0
        ]
        emit({"GeneralProvidersUp": len(working)})
        return {"general_providers_up": len(working), "attempts": [asdict(attempt) for attempt in attempts]}
