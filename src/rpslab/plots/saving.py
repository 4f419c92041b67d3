"""A figure as the files that are published."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from fontTools import subset
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from rpslab.plots.style import MARK, SETTINGS, SteadyLayout, layout_options

PNG_DPI, PDF_DPI = 150, 200
#: On line drawings zlib's level 3 is quicker than its usual 6, and the files are about as small.
PNG_OPTIONS: dict[str, Any] = {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 3}}
#: In inches, around a figure that is cut to its contents.
MARGIN = 0.1


def figure_files(name: str, figure: Figure, *, tight: bool = False) -> dict[str, bytes]:
    """A figure's PNG and PDF by path, undated so that two builds give the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    with _laid_out(figure), _lean_fonts():
        box = figure.get_tightbbox().padded(MARGIN) if tight else None
        figure.savefig(png, format="png", dpi=PNG_DPI, bbox_inches=box, **PNG_OPTIONS)
        figure.savefig(pdf, format="pdf", dpi=PDF_DPI, bbox_inches=box, metadata={"CreationDate": None})
    return {f"figures/{name}.png": png.getvalue(), f"figures/{name}.pdf": pdf.getvalue()}


def mark_below(figure: Figure, text: str) -> Figure:
    """As `mark_simulated`, for a figure whose layout is not ours to change. It must then be saved `tight`."""
    if text and not any(existing.get_gid() == "simulated" for existing in figure.texts):
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        box = figure.get_tightbbox()
        figure.text(box.x1, box.y0 - 0.03, text, va="top", transform=figure.dpi_scale_trans, **MARK)
    return figure


@contextmanager
def _laid_out(figure: Figure) -> Iterator[None]:
    """Lay it out once and for all. While a figure has a layout engine, even an idle one, each file is drawn twice."""
    canvas, dpi, engine = figure.canvas, figure.dpi, figure.get_layout_engine()
    if type(engine) is ConstrainedLayoutEngine:
        engine = SteadyLayout(**layout_options(figure))
    with mpl.rc_context(SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # one a letter; the box says it as well
        # Text is measured by the renderer that will draw the PNG, which then has each size already.
        FigureCanvasAgg(figure)
        figure.set_dpi(PNG_DPI)
        try:
            if engine:
                engine.execute(figure)
                figure.set_layout_engine(None)
            # For the ligature in "payoff", matplotlib 3.11 would cut and embed the font a second time.
            for text in figure.findobj(Text) if hasattr(Text, "set_fontfeatures") else ():
                text.set_fontfeatures(text.get_fontfeatures() or ["-liga"])
            yield
        finally:
            figure.set_dpi(dpi)
            figure.set_canvas(canvas)


@contextmanager
def _lean_fonts() -> Iterator[None]:
    """Embed fonts without the names of their letters or the rules for placing them, since a PDF needs neither.

    Reading those takes as long as drawing a figure, and matplotlib has no setting to leave them out.
    """
    load = subset.load_font

    def lean(*args: Any, **kwargs: Any) -> Any:
        font, needless = load(*args, **kwargs), {"kern", "GDEF", "GPOS", "GSUB", "MATH"}
        if "glyf" in font:  # TrueType, which refers to letters by number alone
            font.setGlyphOrder([*map(str, range(font["maxp"].numGlyphs))])
            needless.add("post")
        for table in needless.intersection(font.keys()):
            del font[table]
        return font

    subset.load_font = lean
    try:
        yield
    finally:
        subset.load_font = load
