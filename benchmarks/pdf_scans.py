"""How well OCR reads the held-out files of pdf_tables.py, once they are printed, tilted and saved as grey JPEGs.

python -m benchmarks.pdf_scans DATA
"""

import argparse
import gzip
import io
import json
import re
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

import pypdfium2
from PIL import Image

from benchmarks.pdf_tables import neighbours, scores, tables_in
from scout_shared.extraction.extract import extract


def scanned(page: pypdfium2.PdfPage, dpi: int) -> bytes:
    picture, file = page.render(scale=dpi / 72).to_pil().convert("L"), io.BytesIO()
    picture.rotate(0.7, Image.Resampling.BICUBIC, fillcolor=255).save(file, "PDF", resolution=dpi, quality=60)
    return file.getvalue()


def word_f1(text: str, truth: str) -> float:
    found, wanted = (Counter(re.findall(r"\w+", each.lower())) for each in (text, truth))
    return 2 * (found & wanted).total() / (found.total() + wanted.total())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tables/icdar.jsonl.gz")
    parser.add_argument("--dpi", type=int, default=150)
    arguments = parser.parse_args()
    with gzip.open(arguments.data / "tables/icdar.jsonl.gz") as index:
        held_out = [json.loads(line) for line in index][2::3]
    words, tables, seconds = [], [], 0.0
    for row in held_out:
        texts = []
        for page in pypdfium2.PdfDocument(arguments.data / "tables" / row["file"]):
            scan, start = scanned(page, arguments.dpi), time.process_time()
            texts.append(extract(scan, "").markdown)
            seconds += time.process_time() - start
            words.append(word_f1(texts[-1], page.get_textpage().get_text_range().replace("\ufffe", "")))
        tables.append((neighbours(tables_in("\n\n".join(texts))), neighbours(row["tables"])))
    print("| Pages | Word F1 | Tables: F1; precision | CPU s a page |\n|---|---|---|---|")
    print(f"| {len(words)} | {fmean(words):.3f} | {scores(tables)} | {seconds / len(words):.1f} |")


if __name__ == "__main__":
    main()
