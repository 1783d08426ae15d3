"""The `scout corpus` commands. The client loads tqdm and the extractors, so it is imported only when one runs."""

import argparse
import contextlib
import json
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from scout_shared import operations
from scout_shared.ingest.files import named_file
from scout_shared.schemas.base import Reply
from scout_shared.schemas.corpus import CorpusSummary, ShowCorpusRequest
from scout_shared.settings import Settings
from scout_shared.surfaces.cli.commands import Commands
from scout_shared.surfaces.cli.options import add_json_option, add_options, given_fields
from scout_shared.surfaces.cli.output import show
from scout_shared.surfaces.render import inline

if TYPE_CHECKING:
    from scout_shared.surfaces.cli.corpus_client import CorpusClient

Action = Callable[[argparse.Namespace, "CorpusClient"], Awaitable[int]]


def add_corpus_commands(commands: Commands) -> None:
    about = "Keep documents of your own, to search with --corpus NAME"
    corpus = commands.add_parser("corpus", help=about, description=about)
    actions = corpus.add_subparsers(title="commands", metavar="COMMAND", required=True)

    add = _command(actions, "add", "Add or replace documents, creating the corpus if need be", _add)
    add.add_argument("words", nargs="*", metavar="PATH_OR_URL", help="Files, folders, patterns or web addresses")
    add.add_argument("--rules", type=_path, metavar="FILE", help="JSON or YAML: aliases, protected_terms, intents")

    _command(actions, "list", "List the corpora", _list, named=False)
    add_options(
        _command(actions, "show", "Show a corpus's rules and documents", _show), ShowCorpusRequest, unlisted="name"
    )

    remove = _command(actions, "remove", "Remove some documents, or the whole corpus", _remove)
    remove.add_argument("words", nargs="*", metavar="ID", help="Documents or files to remove (default: the corpus)")

    _command(actions, "export", "Print every document and the rules, as JSON that add takes back", _export)

    score = _command(actions, "eval", "Report Recall@6 and MRR for questions with known answers", _evaluate)
    score.add_argument("golden", type=_path, metavar="GOLDEN_FILE", help="Records with the fields query and relevant")
    score.add_argument("--min-recall", type=_share, default=0.0, metavar="SHARE", help="Exit with 1 below this, as 0.9")


def _command(
    actions: Commands, word: str, about: str, action: Action, *, named: bool = True
) -> argparse.ArgumentParser:
    parser = actions.add_parser(word, help=about, description=about)
    if named:
        parser.add_argument("name", metavar="NAME", help="The corpus")
    add_json_option(parser)
    parser.set_defaults(run=partial(_run, action))
    return parser


async def _run(action: Action, arguments: argparse.Namespace, settings: Settings) -> int:
    from scout_shared.surfaces.cli.corpus_client import CorpusClient

    async with contextlib.aclosing(CorpusClient(settings)) as client:
        return await action(arguments, client)


async def _add(arguments: argparse.Namespace, client: "CorpusClient") -> int:
    from scout_shared.surfaces.cli.corpus_client import add

    reply = await add(client, arguments.name, arguments.words, arguments.rules)
    done = (
        f"{reply.added:,} added, {reply.replaced:,} replaced, {reply.unchanged:,} unchanged, {reply.removed:,} removed"
    )
    return _report(arguments, reply, done, _summary(reply))


async def _list(arguments: argparse.Namespace, client: "CorpusClient") -> int:
    reply = await client.call(operations.LIST_CORPORA, {})
    lines = list(map(_summary, reply.corpora)) or ["No corpora. Make one with: scout corpus add NAME PATH"]
    return _report(arguments, reply, *lines)


async def _show(arguments: argparse.Namespace, client: "CorpusClient") -> int:
    reply = await client.call(operations.SHOW_CORPUS, given_fields(arguments) | {"name": arguments.name})
    rules = reply.rules.model_dump(exclude_defaults=True)
    lines = [_summary(reply), *([f"Rules: {inline(json.dumps(rules, ensure_ascii=False))}"] if rules else [])]
    for document in reply.documents:
        facts = filter(None, [f"{len(document.text):,} characters", document.type, "pinned" if document.pinned else ""])
        lines.append(
            f"{inline(document.id)}  {inline(document.title or document.text[:200], 60)} ({inline(', '.join(facts))})"
        )
    return _report(arguments, reply, *lines, *([f"More: --cursor {reply.next_cursor}"] if reply.next_cursor else []))


async def _remove(arguments: argparse.Namespace, client: "CorpusClient") -> int:
    from scout_shared.surfaces.cli.corpus_client import remove

    reply = await remove(client, arguments.name, arguments.words)
    rest = f"{reply.document_count:,} left in {reply.name}" if arguments.words else f"the corpus {reply.name} is gone"
    return _report(arguments, reply, f"{reply.removed:,} removed; {rest}")


async def _export(arguments: argparse.Namespace, client: "CorpusClient") -> int:
    """Nothing is printed until all has been fetched. ASCII, so that no shell can re-encode it wrongly."""
    pages = [page async for page in client.pages(arguments.name)]
    rules = json.dumps(pages[0].rules.model_dump(exclude_defaults=True))
    documents = ",\n".join(json.dumps(document.body()) for page in pages for document in page.documents)
    print(f'{{"format": {pages[0].format}, "rules": {rules}, "documents": [\n{documents}\n]}}')
    return 0


async def _evaluate(arguments: argparse.Namespace, client: "CorpusClient") -> int:
    from scout_shared.surfaces.cli.corpus_eval import evaluate

    result = await evaluate(client, arguments.name, arguments.golden)
    lines = []
    for miss in result.misses:
        wanted, found = ", ".join(miss.relevant[:3]), ", ".join(miss.found[:3]) or "nothing"
        lines.append(inline(f"Missed: {miss.query} (wanted {wanted}; found {found})"))
    lines.append(f"Recall@6 {result.recall_at_6:.3f}, MRR {result.mrr:.3f}, questions {result.questions:,}")
    _report(arguments, result, *lines)
    if result.recall_at_6 < arguments.min_recall:
        print(f"scout: Recall@6 is below {arguments.min_recall}.", file=sys.stderr)
        return 1
    return 0


def _report(arguments: argparse.Namespace, reply: Reply, *lines: str) -> int:
    if arguments.json:
        show(reply, as_json=True)
    else:
        print(*lines, sep="\n")
    return 0


def _summary(corpus: CorpusSummary) -> str:
    sizes = f"documents {corpus.document_count:,}, chunks {corpus.chunk_count:,}, characters {corpus.total_chars:,}"
    return f"{corpus.name}: {sizes}, changed {corpus.updated_at}"


def _path(text: str) -> Path:
    return named_file(text) or Path(text)


def _share(text: str) -> float:
    with contextlib.suppress(ValueError):
        share = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
        if 0 <= share <= 1:
            return share
    raise argparse.ArgumentTypeError("must be a share from 0 to 1, such as 0.9 or 90%")
