"""Building and running programs that use the recorder."""

import json
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
SCENES = ROOT / "tests/tools/record_scenes.c"


def built(source, folder, *flags, compiler="cc"):
    program = folder / Path(source).stem
    command = [compiler, "-D_GNU_SOURCE", "-I", ROOT / "include", source, *flags, "-o", program]
    subprocess.run([*command, "-pthread", "-ldl"], check=True)
    return program


def scenes_in(folder):
    return built(SCENES, folder, BUILD / "libgpuscope_record.a")


def play(program, *words, status=0, **options):
    done = subprocess.run(
        [program, *map(str, words)], capture_output=True, text=True, timeout=120, **options
    )
    assert done.returncode == status, done.stderr
    return done.stdout


def events(path, kind=None):
    lines = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [event for event in lines if kind in (None, event["kind"])]
