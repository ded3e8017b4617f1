"""The CPU time that reading PDFs takes, beside pdftotext, and how many of pdftotext's words are found.

It reads the PDFs given as arguments, or else those that Debian's packages have put on this machine.

Each time is the median of three runs. kuhcrawl's is that of the worker and of its reader's process together, and
includes title, links, sections, language and fingerprints, but not the reader's start. pdftotext gives only the text,
and its time includes its start.
"""

import gzip
import re
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import psutil

from benchmarks.common import table
from kuhcrawl.config import Config
from kuhcrawl.ingest import steps
from kuhcrawl.visit import Task, Visit

DEBIAN_PDFS = ("debian-reference/*.pdf", "doc/*/*.pdf", "doc/*/*.pdf.gz")


def main():
    files = [Path(name) for name in sys.argv[1:] if not name.startswith("-")]
    files = files or [file for pattern in DEBIAN_PDFS for file in sorted(Path("/usr/share").glob(pattern))][:8]
    if not files or not shutil.which("pdftotext"):
        print("Skipped: install poppler-utils and debian-reference-de.", file=sys.stderr)
        return
    bodies = [gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes() for file in files]
    print(f"The first document, with the start of the reader and of the language model: {ours(bodies[0])[0]:.2f} s")
    rows = []
    for file, body in zip(files, bodies, strict=True):
        rounds = [(ours(body), pdftotext(body)) for _ in range(1 if "--quick" in sys.argv else 3)]
        our_seconds = median(own[0] for own, _ in rounds)
        their_seconds = median(peer[0] for _, peer in rounds)
        (_, page), (_, their_text) = rounds[0]
        their_words = words(their_text)
        found = len(their_words & words(page.text)) / len(their_words)
        rows.append([file.name, page.title[:40], our_seconds, their_seconds, our_seconds / their_seconds, found])
    our_total, their_total = (sum(row[column] for row in rows) for column in (2, 3))
    rows.append(["all", "", our_total, their_total, our_total / their_total, ""])
    table(["file", "title", "kuhcrawl, CPU s", "pdftotext, CPU s", "ratio", "share of its words"], rows)


def ours(body):
    """All that a crawl does to read a document, in this process and in the reader's."""
    before = own_cpu_seconds()
    page = steps.read_with_all(Visit(Task("http://a.example/"), 200, {}, body), Config())
    return own_cpu_seconds() - before, page


def own_cpu_seconds():
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


def pdftotext(body):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    text = subprocess.run(["pdftotext", "-q", "-", "-"], input=body, capture_output=True, check=True).stdout.decode()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, text


def words(text):
    return set(re.findall(r"[^\W\d_]{3,}", text.casefold()))


if __name__ == "__main__":
    main()
