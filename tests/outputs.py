"""What a reader finds in the files that we write."""

import io
import json
from pathlib import Path

import numpy as np
from bs4 import BeautifulSoup
from matplotlib.colors import to_hex
from PIL import Image
from pypdf import PdfReader


def _opened(file):
    return file if isinstance(file, Path) else io.BytesIO(file)


def pdf_text(file):
    """From a path or from bytes, with single spaces."""
    return " ".join(word for page in PdfReader(_opened(file)).pages for word in page.extract_text().split())


def colours_in(png):
    """Those that at least ten pixels have, as in `rpslab.plots.style`."""
    image = Image.open(_opened(png)).convert("RGB")
    counts = image.getcolors(image.width * image.height)
    return {to_hex(np.divide(colour, 255)).upper() for pixels, colour in counts if pixels >= 10}


def soup(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def cells_of(notebook, kind):
    return [
        "".join(cell["source"])
        for cell in json.loads(notebook.read_bytes())["cells"]
        if cell["cell_type"] == kind
    ]
