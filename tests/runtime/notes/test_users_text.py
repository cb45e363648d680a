"""A user's words stay words in every file of the archive."""

import pytest
from markdown_it import MarkdownIt

MARKUP = [
    "look ![a](https://example.org/x.png)",
    "see [this](https://example.org)",
    "![a][b] and\n\n[b]: https://example.org/x.png",
    "<img src=x.png> <https://example.org>",
    "`![a](x.png) | ` ![b](y.png)",
    "```\n![a](x.png)\n````\n![b](y.png)",
]


@pytest.mark.parametrize("text", MARKUP)
def test_an_image_or_a_link_stays_text_in_every_file(home, text):
    line = " ".join(text.split())
    fields = dict.fromkeys(("tldr", "content", "context", "triggers", "use_when", "tags"), text)
    created = home.notes.create(line, **fields).note
    assert created.title == line
    home.notes.create("Only details", content=text)
    home.notes.resurface(text)
    home.notes.feedback(created.slug, True, query=text)
    for merged in (False, True):
        if merged:
            home.notes.merge("visa-renewal", created.slug)
        for path in home.cold.glob("*.md"):
            page = MarkdownIt().enable("table").render(path.read_text("utf-8"))
            assert "<img" not in page and "<a " not in page, path.name
