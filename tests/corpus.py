"""Finds the real recordings, which are not part of the project."""

import csv
import os
from pathlib import Path

import pytest

CORPUS = Path(
    os.environ.get("GPUSCOPE_CORPUS", Path(__file__).resolve().parents[2] / "shared/corpus")
)
needs_corpus = pytest.mark.skipif(
    not (CORPUS / "nvidia").is_dir(), reason="no corpus of real recordings; set GPUSCOPE_CORPUS"
)
csv.field_size_limit(1 << 24)


def each_file(*patterns):
    """Runs a test once for each match, as its `path`."""
    paths = [path for pattern in patterns for path in sorted(CORPUS.glob(pattern))]
    return pytest.mark.parametrize(
        "path", paths or [CORPUS / "missing"], ids=lambda path: path.name
    )


def expected_rows(path, name):
    """The rows of one table of expected values beside a recording; none if it has no such table."""
    table = path.with_suffix(".expected") / name
    if not table.exists():
        return []
    with table.open(newline="", encoding="utf-8") as file:
        if name.endswith(".tsv"):
            return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        return list(csv.DictReader(file))
