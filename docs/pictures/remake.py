"""Remakes the manual's pictures. It needs what `make test` sets up, and Chromium.

Most are screens that the tests pass through. Arguments go to pytest in place of `TESTS`, to remake only some.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

import rpslab
from tests.live import chromium

HERE = Path(__file__).resolve().parent
TESTS = ["tests/manual", "tests/experiment/test_browser.py", "tests/explorer/test_widget.py"]


def save_animation(path: Path) -> None:
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 850, "height": 700}, reduced_motion="reduce")
        page.set_content(rpslab.animate(rpslab.simulate("rlf2-exp", a=1.1, runs=1)))
        page.get_by_label("Period", exact=True).fill("60")
        page.locator("rps-motion").screenshot(path=path)


with tempfile.TemporaryDirectory() as folder:
    pytest = [sys.executable, "-m", "pytest", "-m", "slow", *(sys.argv[1:] or TESTS)]
    subprocess.run(pytest, cwd=HERE.parents[1], env=os.environ | {"SCREENSHOTS": folder}, check=True)
    save_animation(Path(folder) / "animation.png")
    manual = " ".join(page.read_text(encoding="utf-8") for page in HERE.parent.glob("*.md"))
    for screen in sorted(Path(folder).glob("*.png")):
        if f"pictures/{screen.name}" in manual:
            Image.open(screen).convert("RGB").quantize().save(HERE / screen.name, optimize=True)
            print(HERE / screen.name)
