"""Fuses what the steps found into one page, or picks the error that says most."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from scout_shared.document import Document, Notice
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import best
from scout_shared.read.page import Page, refused_steps
from scout_shared.read.trail import Trail

# Most telling first: what the site said, then what went wrong on the way, then what Scout lacks.
_TELLING = ("not_found", "blocked", "too_large", "timeout", "upstream_error", "unavailable", "unsupported_content")
_THIN = Notice("thin_content", "The page shows little until its scripts run, so this may not be all of it.")


def conclude(trail: Trail) -> Page:
    """Raises the read's error if no step found content."""
    step, document = _winner(trail)
    findings = [finding.found for finding in trail.findings.values()]
    endpoints = [*document.api_endpoints, *(endpoint for found in findings for endpoint in found.api_endpoints)]
    is_thin = all(found.thin for found in findings if found.candidates)
    document = replace(
        document,
        json_ld=_distinct([*document.json_ld, *(item for found in findings for item in found.json_ld)]),
        api_endpoints=tuple(dict.fromkeys(endpoints or trail.profile.api_patterns)),
        warnings=document.warnings + ((_THIN,) if is_thin else ()),
    )
    # A browser that crashed or hung may well work for the next call.
    untried = refused_steps(trail.request) | ({"browser"} & trail.errors.keys())
    return Page.of(document, trail.findings[step].url, step).model_copy(
        update={
            "untried": untried if is_thin else frozenset(),
            "hurried_seconds": trail.log.seconds if trail.log.hurried and document.warnings else None,
            "confidential": trail.confidential,
        }
    )


def _winner(trail: Trail) -> tuple[str, Document]:
    candidates = [(step, each) for step, finding in trail.findings.items() for each in finding.found.candidates]
    if not candidates:
        raise _most_telling(trail)
    rendered = trail.findings.get("browser")
    if rendered and (refusal := rendered.found.refusal) and refusal.code == "not_found":
        raise refusal  # the little that HTTP found was the frame around an error
    chosen = best(document for _, document in candidates)
    return next(pair for pair in candidates if pair[1] is chosen)


def _most_telling(trail: Trail) -> ScoutError:
    """Only HTTP and the browser speak for the site. The failure of a service says nothing about the page."""
    errors: list[ScoutError] = []
    for step in ("browser", "http"):
        finding = trail.findings.get(step)
        if error := finding.found.refusal if finding else trail.errors.get(step):
            errors.append(error)
    plain = errors[-1]
    if plain.code in ("too_large", "unsupported_content"):
        return plain  # whatever a browser made of such a file
    return min(errors, key=lambda error: _TELLING.index(error.code) if error.code in _TELLING else len(_TELLING))


def _distinct(items: Iterable[Any]) -> tuple[Any, ...]:
    return tuple({json.dumps(item, sort_keys=True): item for item in items}.values())
