import base64

import pytest
from PIL import Image

from rpslab.report.binding import render
from rpslab.report.binding.pandoc import Pandoc

OLD, NEW = "0123456789abcdef", "fedcba9876543210"


@pytest.fixture
def binding(tmp_path):
    """Makes one build's pandoc."""
    (tmp_path / "papers.bib").write_text("@book{nash, author={Nash, John}, title={Games}, year=1950}")
    return lambda library=OLD: Pandoc(tmp_path, [tmp_path / "papers.bib"], tmp_path / "store", library)


def drawn(file, colour):
    file.parent.mkdir(exist_ok=True)
    Image.new("RGB", (2, 2), colour).save(file)
    return base64.b64encode(file.read_bytes())


@pytest.mark.slow
def test_a_redrawn_figure_and_the_new_fingerprint_reach_the_page_without_pandoc(
    binding, tmp_path, monkeypatch
):
    text = "![A figure](figures/one.png)\n\nLibrary, `{}`."
    red = drawn(tmp_path / "figures" / "one.png", "red")
    before = render.as_html("Title", text.format(OLD), binding())
    blue = drawn(tmp_path / "figures" / "one.png", "blue")
    monkeypatch.delattr(Pandoc, "run")
    after = render.as_html("Title", text.format(NEW), binding(NEW))
    assert blue in after
    assert after == before.replace(red, blue).replace(OLD.encode(), NEW.encode())


@pytest.mark.parametrize("text", ["![](own.png)", "```{=html}\n<img src='own.png'>\n```"])
def test_an_authors_own_image_is_embedded_as_it_is_now(binding, tmp_path, text):
    figure = drawn(tmp_path / "figures" / "one.png", "green")
    for colour in ("red", "blue"):
        own = drawn(tmp_path / "own.png", colour)
        page = render.as_html("Title", f"![](figures/one.png)\n\n{text}", binding())
        assert own in page
        assert figure in page


def test_an_edited_reference_is_converted_again_and_the_old_text_forgotten(binding, tmp_path):
    assert "1950" in render.as_fragments(["@nash"], binding())[0]
    (tmp_path / "papers.bib").write_text("@book{nash, author={Nash, John}, title={Games}, year=1951}")
    pandoc = binding()
    assert "1951" in render.as_fragments(["@nash"], pandoc)[0]
    pandoc.forget_unused()
    assert len(list(pandoc.store.iterdir())) == 1
