"""Remakes the manual's pictures from the tests that show them. It needs what `make test` sets up, and Chromium."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

HERE = Path(__file__).resolve().parent
TESTS = [
    "tests/manual/test_pages.py",
    "tests/experiment/test_browser.py",
    "tests/explorer/test_widget.py",
]

with tempfile.TemporaryDirectory() as folder:
    pytest = [sys.executable, "-m", "pytest", "-m", "slow", *(sys.argv[1:] or TESTS)]
    subprocess.run(pytest, cwd=HERE.parents[1], env=os.environ | {"SCREENSHOTS": folder}, check=True)
    manual = " ".join(page.read_text(encoding="utf-8") for page in HERE.parent.glob("*.md"))
    for screen in sorted(Path(folder).glob("*.png")):
        if f"pictures/{screen.name}" in manual:
            Image.open(screen).convert("RGB").quantize().save(HERE / screen.name, optimize=True)
            print(HERE / screen.name)
