"""Files as people save them, and as accidents leave them."""

import gzip
import json
import random

import pytest

SAVED = {
    "plain": lambda text: text.encode(),
    "byte-order-mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "output-above": lambda text: ("WARNING: job 7 starts, at last\n\n" + text).encode(),
    "no-last-newline": lambda text: text.rstrip("\n").encode(),
}
each_way_of_saving = pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)


def saved(folder, content):
    """The name says nothing of the format."""
    path = folder / "log"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def survives_damage(gpuscope, path, rounds=40):
    """Each damaged or cut copy must give a report, or an error with its hint."""
    original, dice = path.read_bytes(), random.Random(1)
    for _ in range(rounds):
        damaged = bytearray(original)
        for _ in range(dice.choice([1, 3, 30])):
            damaged[dice.randrange(16, len(damaged))] = dice.choice(
                [*b'"{}[](),:\\-9e\n', 0, 255, dice.randrange(256)]
            )
        path.write_bytes(damaged[: dice.choice([None, None, dice.randrange(16, len(damaged))])])

        result = gpuscope.run(path, "--format", "json")

        if result.returncode:
            assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 2)
            continue
        for gpu in json.loads(result.stdout)["device_samples"]:
            assert all(m["min"] <= m["mean"] <= m["max"] for m in gpu["metrics"].values())
