"""Has the model read a label's cue before a steered window: a sentence that sets the subject.

Where a draft gives no hint of a field, its terms are too unlikely for any push to reach them in readable text.
"""

from dataclasses import replace

from core.decoding.windows import Window


def with_cue(window: Window) -> Window:
    """A cue colours the whole window, so it is added only if every blank in it asked for the same one."""
    cues = {blank.target.cue for blank in window.blanks[: window.size]}
    if len(cues) > 1 or not (cue := cues.pop()):
        return window
    return replace(window, texts=(f"{cue} {window.texts[0]}", *window.texts[1:]))
