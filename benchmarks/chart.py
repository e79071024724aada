"""A grouped bar chart as SVG."""

from html import escape
from typing import NamedTuple

WIDTH, LABEL_WIDTH, LONGEST_BAR = 720, 252, 400
LINE, BAR_HEIGHT, GAP = 18, 12, 12
INK = "#777f89"  # about 4:1 on both white and near-black, since an image cannot see the page's theme
CAPTION = "Seconds for the whole process; shorter is better. Each group has its own scale."


class Bar(NamedTuple):
    label: str
    colour: str
    seconds: float


def _text(x, y, words, attributes=""):
    return f'<text x="{x:.0f}" y="{y}"{attributes}>{escape(words)}</text>'


def draw(groups: dict[str, list[Bar]]) -> str:
    shapes, y = [], LINE
    for title, bars in groups.items():
        shapes.append(_text(8, y, title, ' font-size="13" font-weight="bold"'))
        slowest = max(bar.seconds for bar in bars)
        for bar in bars:
            y += LINE
            length = LONGEST_BAR * bar.seconds / slowest
            shapes += [
                _text(LABEL_WIDTH - 8, y, bar.label, ' text-anchor="end"'),
                f'<rect x="{LABEL_WIDTH}" y="{y - BAR_HEIGHT + 2}" width="{length:.1f}" height="{BAR_HEIGHT}"'
                f' rx="2" fill="{bar.colour}"/>',
                _text(LABEL_WIDTH + length + 6, y, f"{bar.seconds:.2f} s"),
            ]
        y += LINE + GAP
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + GAP}" viewBox="0 0 {WIDTH} {y + GAP}"'
        f' role="img" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="{INK}">'
    )
    return "\n".join([opening, f"<title>{CAPTION}</title>", *shapes, _text(8, y, CAPTION), "</svg>\n"])
