import io
import re
import zlib

import matplotlib as mpl
import numpy as np
from fontTools import subset
from fontTools.ttLib import TTFont
from matplotlib.image import imread

from rpslab.plots import style
from rpslab.plots.saving import figure_files


@style.styled
def chart():
    figure, ((axes,),) = style.panels(height=1.5, width=3)
    axes.plot([1, 3, 2], label="wins")
    axes.set(xlabel="period", title="AVERAGE")
    figure.legend(loc="outside upper right")
    return figure


def test_each_file_takes_one_drawing_and_looks_as_matplotlib_would_save_it():
    figure, drawings, usual = chart(), [], io.BytesIO()
    figure.canvas.mpl_connect("draw_event", drawings.append)
    ours = figure_files("x", figure)["figures/x.png"]
    with mpl.rc_context(style.SETTINGS):
        chart().savefig(usual, format="png", dpi=150)
    assert len(drawings) == 2
    np.testing.assert_array_equal(imread(io.BytesIO(ours)), imread(io.BytesIO(usual.getvalue())))


def test_a_pdf_embeds_truetype_outlines_without_the_rules_for_placing_them():
    pdf = figure_files("x", chart())["figures/x.pdf"]
    (stream,) = re.findall(rb"/Length1 \d+[^>]*>>\nstream\n(.*?)\nendstream", pdf, re.DOTALL)
    font = TTFont(io.BytesIO(zlib.decompress(stream)))
    assert font["glyf"][font.getBestCmap()[ord("V")]].numberOfContours == 1
    assert not {"GPOS", "GSUB", "post"} & set(font.keys())
    assert subset.load_font.__module__ == subset.__name__
