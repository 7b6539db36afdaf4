"""The rows that a reader puts into the model, as tools/dump_trace.c prints them."""

import functools
import subprocess


@functools.cache
def built_tool(build, name="dump_trace"):
    subprocess.run(
        ["cmake", "--build", build, "--target", name], check=True, stdout=subprocess.DEVNULL
    )
    return build / name


def value(text):
    return int(text) if text.lstrip("-").isdigit() else text or None


def model_rows(gpuscope, path):
    """Lists of tuples, by table. A row starts with its name; what is not known is None."""
    dump = subprocess.run(
        [built_tool(gpuscope.path.parent), path],
        check=True,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    tables = {}
    for line in dump.stdout.splitlines():
        table, *cells = line.split("\t")
        tables.setdefault(table, []).append(tuple(map(value, cells)))
    return tables


def apart_from_source(report):
    """A JSON report without the keys that name its file."""
    metadata = {
        k: v
        for k, v in report["metadata"].items()
        if k not in ("format", "database_file", "sources")
    }
    return {**report, "metadata": metadata}
