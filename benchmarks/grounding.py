"""Error rates of the claim checks on labelled answers, and what each check contributes.

python benchmarks/grounding.py DATA
"""

import argparse
import gzip
import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from scout_shared.evidence.checker import ClaimChecker
from scout_shared.evidence.claims.judge import CHECKS
from scout_shared.schemas.research import Passage
from scout_shared.schemas.verify import MAX_CLAIMS, MAX_EVIDENCE_CHARS, Claim


def labelled_sets(data: Path) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    for path in sorted(data.glob("grounding/*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            yield path.name.split(".")[0], [json.loads(line) for line in lines]


def as_passage(evidence: str) -> Passage:
    return Passage(id="E1", text=evidence, url=None, title="", section=None, offset=0, content_hash="")


def rates(unsupported: Sequence[bool], flagged: Sequence[bool]) -> tuple[float, float]:
    """The share of unsupported claims that were caught, and of supported ones that passed."""
    pairs = list(zip(unsupported, flagged, strict=True))
    return fmean(flag for bad, flag in pairs if bad), fmean(not flag for bad, flag in pairs if not bad)


def report(name: str, labels: list[bool], claims: list[Claim]) -> None:
    caught, passed = rates(labels, [claim.verdict != "supported" for claim in claims])
    print(f"{name}: {len(labels)} claims, {sum(labels)} unsupported")
    print(f"  balanced accuracy {(caught + passed) / 2:.3f} (caught {caught:.3f}, passed {passed:.3f})")
    groups = {verdict: [claim.verdict == verdict for claim in claims] for verdict in ("supported", "contradicted")}
    for check in CHECKS:
        groups[check] = [
            claim.verdict != "supported" and any(reason.startswith(f"{check}:") for reason in claim.reasons)
            for claim in claims
        ]
    for group, members in groups.items():
        found = [label for label, is_member in zip(labels, members, strict=True) if is_member]
        print(f"  {group:13} {len(found):5} claims, {sum(found):4} unsupported")


def time_the_largest_request(rows: list[dict[str, Any]]) -> None:
    evidence = "\n\n".join(dict.fromkeys(row["evidence"] for row in rows))[:MAX_EVIDENCE_CHARS]
    claims = [claim["text"] for row in rows for claim in row["claims"]][:MAX_CLAIMS]
    start = time.process_time()
    ClaimChecker([as_passage(evidence)]).check(claims)
    print(f"  {len(claims)} claims against {len(evidence):,} characters: {time.process_time() - start:.1f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    for name, rows in labelled_sets(parser.parse_args().data):
        claims = [
            claim
            for row in rows
            for claim, _ in ClaimChecker([as_passage(row["evidence"])]).check(claim["text"] for claim in row["claims"])
        ]
        report(name, [claim["unsupported"] for row in rows for claim in row["claims"]], claims)
        time_the_largest_request(rows)


if __name__ == "__main__":
    main()
