"""Would raters use the alternatives that "Keep my meaning" offers? The rows are those of SWORDS."""

from collections.abc import Sequence
from statistics import fmean
from typing import cast

from pydantic import BaseModel
from sklearn.linear_model import LogisticRegression

from core.base.schema import DEFAULT_MODEL, BlankOptions, FillRequest
from core.decoding.proposer import Ask, Effort, Lead, Weigher
from core.decoding.windows import OpenBlank, Prose
from core.engine.engine import Engine
from core.engine.models import Models
from core.evaluation.report import EvaluationReport
from core.steering.thesaurus import Evidence, Thesaurus
from core.text.inflection import lemmas

_FIRST = 3


class Target(BaseModel):
    text: str
    start: int
    word: str
    substitutes: dict[str, float]
    """For each base form, the share of raters who would use it."""

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.word)

    def accepts(self, fill: str) -> bool:
        """Whether some rater would use a base form of the fill. One that the raters never saw counts as wrong."""
        first, space, rest = fill.lower().partition(" ")
        forms = lemmas(fill.lower()) | {lemma + space + rest for lemma in lemmas(first)}
        return any(self.substitutes.get(form, 0) > 0 for form in forms - lemmas(self.word.lower()))


def measure_thesaurus(engine: Engine, model: str, targets: Sequence[Target]) -> EvaluationReport:
    """A missing alternative counts as a wrong one."""
    report = EvaluationReport({"words": len(targets)})
    shares: dict[bool, list[float]] = {False: [], True: []}
    for seed, target in enumerate(targets):
        start, end = target.span
        draft, options = f"{target.text[:start]}___{target.text[end:]}", {0: BlankOptions(like=target.word)}
        result = engine.fill(FillRequest(draft=draft, options=options, model=model, seed=seed))
        offered = result.blanks[0].alternatives.unmodified[:_FIRST]
        is_far = any(note.startswith("Nothing close") for note in result.notes)
        shares[is_far].append(sum(map(target.accepts, offered)) / _FIRST)
        shown = ", ".join(fill + "*" * target.accepts(fill) for fill in offered)
        report.outputs.append(f"{draft[max(0, start - 30) : start + 30]} | {target.word}: {shown}{' (far)' * is_far}")
    report.figures["first three that some rater would use"] = fmean(shares[False] + shares[True])
    report.figures["words with the note that nothing is close"] = len(shares[True])
    if shares[True]:
        report.figures["their first three that some rater would use"] = fmean(shares[True])
    return report


def fit_thesaurus(models: Models, model: str, targets: Sequence[Target]) -> EvaluationReport:
    """The weights of a logistic regression on every alternative that is weighed."""
    proposer = models.proposer(model)
    weigher = proposer if isinstance(proposer, Weigher) else cast(Weigher, models.proposer(DEFAULT_MODEL))
    thesaurus, evidence, accepted = Thesaurus(proposer, weigher, models.reader), [], []
    for target in targets:
        window = Prose(target.text, [target.span], ["phrase"]).window(
            [OpenBlank(0, "phrase", like=target.word)], [], {}
        )
        for proposal, known in thesaurus.describe([Ask((Lead(window),), Effort(16))])[0]:
            evidence.append(known)
            accepted.append(target.accepts(proposal.text))
    fitted = LogisticRegression(C=100, fit_intercept=False, max_iter=1000).fit(evidence, accepted)
    return EvaluationReport(dict(zip(Evidence._fields, fitted.coef_[0].tolist(), strict=True)))
