"""Judges claims with the real claim model, or by their words alone."""

import asyncio

from scout_shared.deadline import Deadline
from scout_shared.evidence.checker import ClaimJudge, ParsedEvidence
from scout_shared.schemas.research import Passage


def passages(*texts):
    return [
        Passage(id=f"E{n}", text=text, url=f"https://{n}.example/", title="", section=None, offset=40, content_hash="h")
        for n, text in enumerate(texts, 1)
    ]


def claim_judge(encoder=None):
    return ClaimJudge(encoder, Deadline.after(600))


def judgements(claims, *texts, encoder=None, **how):
    return asyncio.run(claim_judge(encoder).check(claims, ParsedEvidence(passages(*texts)), **how))
