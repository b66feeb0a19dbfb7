"""Measures of a prompted model that need no labels: its quantisation, its edits, and its memory for distant facts."""

from collections.abc import Sequence
from itertools import islice
from time import perf_counter

import numpy as np

from core.base.schema import FillRequest, Goal
from core.base.settings import Settings
from core.engine.engine import Engine
from core.evaluation.keep_rate import Answer, Case, answer, holds_expected
from core.evaluation.references import Referenced, detokenise, gleu, sari, tokenise
from core.evaluation.report import EvaluationReport, pick, share
from core.infillers.registry import identify
from core.networks.chat.runtime import ChatRuntime
from core.networks.chat.vocabulary import ChatVocabulary
from core.networks.hub import CHAT_FILES, ModelFiles

_COMPARED_TOKENS = 64


class Planted(Case):
    plant: str
    """A paragraph with the fact that the draft's blank needs."""


def measure_quantisation(settings: Settings, model: str, texts: Sequence[str], limit: int) -> EvaluationReport:
    """The KL divergence of the int8 runtime from transformers with the checkpoint's own 16-bit weights."""
    import torch

    from core.networks.chat.onnx_runtime import OnnxChat
    from core.networks.chat.torch_runtime import TorchChat
    from core.networks.pretrained import torch_device

    files = ModelFiles(identify(model).base, also=CHAT_FILES)
    vocabulary = ChatVocabulary(files)
    rows = [vocabulary.encode_joined(text)[:_COMPARED_TOKENS] for text in pick(texts, limit)]
    full = read_all(TorchChat(files, torch_device(settings), torch.bfloat16), rows)
    quantised = read_all(OnnxChat(files, settings), rows)
    return EvaluationReport(
        {
            "tokens": str(len(full)),
            "KL divergence": float((np.exp(full) * (full - quantised)).sum(axis=1).mean()),
            "same first choice": share(full.argmax(axis=1) == quantised.argmax(axis=1)),
        }
    )


def read_all(runtime: ChatRuntime, texts: Sequence[Sequence[int]]) -> np.ndarray:
    """The log-probabilities [tokens, V] after every token of each text."""
    rows = []
    for tokens in texts:
        places = np.arange(len(tokens))
        runtime.restore([], 0)
        rows.append(runtime.run(np.array(tokens), places, np.tri(len(tokens), dtype=bool), places))
    return np.concatenate(rows)


def measure_goal(engine: Engine, model: str, goal: Goal, rows: Sequence[Referenced], limit: int) -> EvaluationReport:
    """`correct` is scored by GLEU on JFLEG, `simpler` by SARI on ASSET, and any goal by its change in length."""
    rows = pick(rows, limit)
    old = [detokenise(row.text) if goal == "correct" else row.text for row in rows]
    new = [_rewritten(engine, model, goal, text) for text in old]
    pairs = list(zip(old, new, strict=True))
    report = EvaluationReport({"rows": str(len(rows))}, [f"{before}\n  {after}" for before, after in pairs])
    if goal == "correct":
        report.figures["GLEU"] = gleu(rows, list(map(tokenise, new)))
    if goal == "simpler":
        report.figures["SARI"] = sari(rows, new)
    report.figures["shorter"] = share(len(after) < len(before) for before, after in pairs)
    return report


def measure_left_alone(engine: Engine, model: str, sentences: Sequence[str], limit: int) -> EvaluationReport:
    """How many well-edited sentences `correct` gives back as they were."""
    pairs = [(text, _rewritten(engine, model, "correct", text)) for text in pick(sentences, limit)]
    changed = [f"{before}\n  {after}" for before, after in pairs if before != after]
    return EvaluationReport({"left alone": f"{len(pairs) - len(changed)} of {len(pairs)}"}, changed)


def measure_planted(
    engine: Engine, model: str, cases: Sequence[Planted], prose: Sequence[str], words: int
) -> EvaluationReport:
    """How often a fact is used when so many words of other prose stand between it and the blank."""
    lengths = np.cumsum([len(text.split()) for text in prose])
    between = "\n\n".join(islice(prose, int(np.searchsorted(lengths, words)) + 1))
    drafts = [f"{case.plant}\n\n{between}\n\n{case.request['draft']}" for case in cases]
    far = [
        case.model_copy(update={"request": case.request | {"draft": draft}})
        for case, draft in zip(cases, drafts, strict=True)
    ]
    answers: list[Answer] = []
    seconds = []
    for case in far:
        engine.read_ahead(FillRequest(**case.request, model=model), 0)
        started = perf_counter()
        answers += answer(engine, [Case(**case.model_dump())], model)
        seconds.append(perf_counter() - started)
    outputs = [f"{each.expect}: {each.result.unmodified[0].fills}" for each in answers if each.result]
    used = f"{sum(map(holds_expected, answers))} of {len(answers)}"
    return EvaluationReport({"fact used": used, "median seconds, once read": float(np.median(seconds))}, outputs)


def _rewritten(engine: Engine, model: str, goal: Goal, text: str) -> str:
    (given,) = answer(engine, [Case(group="rewrite", request={"draft": text, "goal": goal})], model)
    return given.result.unmodified[0].text if given.result else text
