"""One training run from start to end: reads the files, holds some text out, trains, and writes the report."""

import hashlib
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from random import Random

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs

from core.base.errors import InkfillError
from core.base.settings import Settings
from core.files.columns import ColumnChoice
from core.infillers.registry import FAMILIES, identify
from core.networks.adapter import FILE_NAME
from core.networks.device import watching_memory
from core.networks.pretrained import torch_device
from core.training.card import write_card
from core.training.data import Examples, TextSource
from core.training.loop import CHECKPOINT, History, Schedule, train
from core.training.passages import read_passages
from core.training.plan import TrainingPlan

_LEAST_PASSAGES = 10
_HELD_OUT_SHARE = 0.1


@watching_memory()
def run(plan: TrainingPlan, folder: Path, report: Callable[[History], None]) -> History | None:
    """Trains into `folder`. Under `accelerate launch`, only the first process reports and returns the history."""
    if (folder / FILE_NAME).exists() and not (folder / CHECKPOINT).exists():
        raise InkfillError(f"{folder} already holds a trained model. Choose another --out, or delete it.")
    start = identify(plan.model)
    if not (module := FAMILIES[start.family].training):
        trainable = ", ".join(name for name, family in FAMILIES.items() if family.training)
        raise InkfillError(f"A {start.family} model is used as it was pre-trained. These can be trained: {trainable}.")
    if (own := FAMILIES[start.family].own_tokens) and plan.full:
        raise InkfillError(f"A {start.family} model is trained in one way only. Leave out --full.")
    training, held_out = _sources(plan)
    # A format or a batch may leave some weights out, and the processes would wait for ever for their gradients.
    sharing = DistributedDataParallelKwargs(find_unused_parameters=True)
    accelerator = Accelerator(cpu=torch_device(Settings()).type == "cpu", kwargs_handlers=[sharing])
    torch.manual_seed(plan.seed)
    try:
        texts = [text for source in training for text in source.texts]
        model = import_module(module).trainable(start, texts if own else plan.full)
        digest = hashlib.sha256(repr((plan, model.version, training, held_out)).encode()).hexdigest()
        folder.mkdir(parents=True, exist_ok=True)
        history = train(
            accelerator,
            model,
            Examples(training, plan, f"train/{plan.seed}", model.batch, model.batches),
            Examples(held_out, plan, "held out", model.batch).draw(plan.validation_examples),
            Schedule(plan.tokens, plan.peak_learning_rate, plan.validations, plan.patience),
            folder,
            digest,
            report,
        )
        if not accelerator.is_main_process:
            return None
        write_card(folder, plan, start, training, history, model.summary)
        (folder / CHECKPOINT).unlink()
    except OSError as error:
        raise InkfillError(f"Could not write to {folder}: {error.strerror}.") from None
    finally:
        accelerator.end_training()
    return history


def _sources(plan: TrainingPlan) -> tuple[list[TextSource], list[TextSource]]:
    training = _read(plan.data, plan.share, plan.columns)
    if plan.valid:
        return training, _read(plan.valid, plan.share if len(plan.valid) == len(plan.data) else [], plan.columns)
    passages = [(source.name, text) for source in training for text in dict.fromkeys(source.texts)]
    if len(passages) < _LEAST_PASSAGES:
        raise InkfillError(
            f"Training needs at least {_LEAST_PASSAGES} different passages (about 800 words), and the files hold "
            f"{len(passages)}. Add more text."
        )
    held = {text for _, text in Random(0).sample(passages, round(_HELD_OUT_SHARE * len(passages)))}

    def part(wanted: bool) -> list[TextSource]:
        parts = [TextSource(s.name, [text for text in s.texts if (text in held) == wanted], s.share) for s in training]
        return [source for source in parts if source.texts]

    return part(False), part(True)


def _read(paths: Sequence[Path], shares: Sequence[float], choice: ColumnChoice | None) -> list[TextSource]:
    """Without shares, every passage is as likely as any other."""
    sources = []
    for index, path in enumerate(paths):
        texts = read_passages(path, choice)
        sources.append(TextSource(str(path), texts, shares[index] if shares else len(texts)))
    return sources
