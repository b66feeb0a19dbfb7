"""The style that all plots share. Users' text in a plot is never interpreted as a formula."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib

_DRAWING = threading.Lock()  # matplotlib's settings are global


@contextmanager
def drawing(dark: bool) -> Iterator[None]:
    """Applies the style and holds matplotlib's lock. Make and save each figure inside this context."""
    ink, paper = ("#e7e4dc", "#202226") if dark else ("#24221e", "#fffefb")
    style = {
        "text.parse_math": False,  # or a system called $a^$ would be read as a formula
        "text.usetex": False,
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.spines.left": False,
        "ytick.left": False,
        **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), ink),
        **dict.fromkeys(("figure.facecolor", "axes.facecolor", "savefig.facecolor"), paper),
    }
    with _DRAWING, matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def short(name: str, characters: int = 28) -> str:
    """Shortens a name by cutting out its middle, since long names such as folders mostly differ at their ends."""
    half = characters // 2
    return name if len(name) <= characters else f"{name[: half - 1]}…{name[-half:]}"
