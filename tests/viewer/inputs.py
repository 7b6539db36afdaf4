"""Writes the browser tests' inputs into the folder that is named."""

import sys
from pathlib import Path

from jobs import train, write_job

folder = Path(sys.argv[1])
(folder / "job").mkdir()
write_job(train()[0], folder / "job")
