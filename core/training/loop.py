"""The training loop: any Trainable, on one process or on many under `accelerate launch`.

The output folder always holds the weights that were best on validation. Beside them, until the run ends, lies a
checkpoint from which the same command resumes after a kill.
"""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

import torch
from accelerate import Accelerator
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from core.base.atomic import replacing
from core.base.errors import InkfillError
from core.networks.packed import pack
from core.text.template import Example
from core.training.data import BATCH, BATCHES_A_STEP

CHECKPOINT = "resume.safetensors"
RANK = 16
"""The rank of a LoRA adapter."""
_WARM_UP = 0.03
_CHECKPOINT_STEPS = 20


class Loss(NamedTuple):
    nats: Tensor
    """The summed loss of the true fills and their end markers."""
    tokens: int
    """The number of input and target tokens, without padding."""
    objective: Tensor | None = None
    """The value to minimise, if it differs from `nats`."""
    figures: tuple[float, ...] = ()
    """The batch's mean of each of the model's `figures`."""


class Trainable(nn.Module):
    """What the loop needs of a model. It trains the parameters that require gradients."""

    version: str
    """The version of the weights that training starts from."""
    summary: str | None = None
    """How the model card describes it, if it is not a LoRA adapter or a fine-tuned decoder."""
    batch, batches = BATCH, BATCHES_A_STEP
    """The examples in a batch, and the batches in a step."""
    figures: tuple[str, ...] = ()
    """The names of what it measures on held-out text, beside the loss."""
    keeps_last = False
    """Whether its latest weights are kept, since its training does not aim at the lowest held-out loss."""
    progress = 0.0
    """The share of the run that is done, which the loop keeps up to date."""

    def forward(self, examples: Sequence[Example]) -> Loss:
        raise NotImplementedError

    def held_out(self, examples: Sequence[Example]) -> Loss:
        return self(examples)

    def export(self, folder: Path) -> None:
        """Writes what `--model FOLDER` loads."""
        raise NotImplementedError


class Batches(Protocol):
    def step(self, step: int) -> list[list[Example]]:
        """The batches of a step. They depend on nothing but its number, so that a run can resume."""


@dataclass(frozen=True)
class Schedule:
    tokens: int
    learning_rate: float
    validations: int
    patience: int


@dataclass
class History:
    """Losses are in bits per character, each beside the number of tokens trained on by then."""

    run: str
    """A digest of the settings and data, so that another run's checkpoint is not resumed."""
    step: int = 0
    tokens: int = 0
    training: list[tuple[int, float]] = field(default_factory=list)
    validation: list[tuple[int, float]] = field(default_factory=list)
    figures: dict[str, list[float]] = field(default_factory=dict)
    """The values of the model's `figures` at each validation."""
    keeps_last: bool = False

    @property
    def best(self) -> int:
        if self.keeps_last:
            return len(self.validation) - 1
        return min(range(len(self.validation)), key=lambda index: self.validation[index][1])

    def finished(self, schedule: Schedule) -> bool:
        return self.tokens >= schedule.tokens or len(self.validation) - 1 - self.best >= schedule.patience


def characters(examples: Sequence[Example]) -> int:
    """Counts the characters for bits per character: those of the fills, plus one for each end marker."""
    return sum(len(fill.strip()) + 1 for example in examples for fill in example.fills)


def train(
    accelerator: Accelerator,
    model: Trainable,
    examples: Batches,
    held_out: list[list[Example]],
    schedule: Schedule,
    folder: Path,
    run: str,
    report: Callable[[History], None],
) -> History:
    parameters = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    pack(model.to(accelerator.device))
    adam = torch.optim.AdamW(parameters.values(), betas=(0.9, 0.98), weight_decay=0.0)
    history = _resume(folder / CHECKPOINT, run, model, adam)
    wrapped, optimizer = accelerator.prepare(model, adam)

    def total(*values: float) -> list[float]:
        return accelerator.reduce(torch.tensor(values, device=accelerator.device), "sum").tolist()

    def validate() -> None:
        mine = held_out[accelerator.process_index :: accelerator.num_processes]
        with torch.no_grad():
            losses = [(model.held_out(batch), len(batch)) for batch in mine]
        (nats,) = total(sum((loss.nats.item() for loss, _ in losses), 0.0))
        for index, name in enumerate(model.figures):
            (figure,) = total(sum((loss.figures[index] * count for loss, count in losses), 0.0))
            history.figures.setdefault(name, []).append(figure / sum(map(len, held_out)))
        history.validation.append((history.tokens, nats / math.log(2) / sum(map(characters, held_out))))
        if history.best == len(history.validation) - 1 and accelerator.is_main_process:
            model.export(folder)

    if not history.validation:
        # Save at once, or a run killed before its first checkpoint would look finished.
        if accelerator.is_main_process:
            _save(folder / CHECKPOINT, history, parameters, adam)
        validate()
    while not history.finished(schedule):
        model.progress = done = history.tokens / schedule.tokens
        for group in optimizer.param_groups:
            group["lr"] = schedule.learning_rate * min(0.1 + done / _WARM_UP, 1 - done)
        batches = examples.step(history.step * accelerator.num_processes + accelerator.process_index)
        size = sum(map(characters, batches))
        nats, tokens = 0.0, 0.0
        for batch in batches:
            loss = wrapped(batch)
            accelerator.backward((loss.nats if loss.objective is None else loss.objective) / size)
            nats, tokens = nats + loss.nats.item(), tokens + loss.tokens
        accelerator.clip_grad_norm_(parameters.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        nats, tokens, all_sizes = total(nats, tokens, size)
        if not math.isfinite(nats):
            raise InkfillError("The loss is no longer a number. Train again with a lower --learning-rate.")
        history.step += 1
        history.tokens += round(tokens)
        history.training.append((history.tokens, nats / math.log(2) / all_sizes))
        due = history.tokens * schedule.validations >= schedule.tokens * len(history.validation)
        if due or history.tokens >= schedule.tokens:
            validate()
        if accelerator.is_main_process:
            if due or history.step % _CHECKPOINT_STEPS == 0:
                _save(folder / CHECKPOINT, history, parameters, adam)
            report(history)
    accelerator.wait_for_everyone()
    return history


def _save(path: Path, history: History, parameters: dict[str, nn.Parameter], adam: torch.optim.Optimizer) -> None:
    """Saves a checkpoint as safetensors, because accelerate's own checkpoints pickle the optimiser."""
    tensors = {f"model/{name}": weight.detach() for name, weight in parameters.items()}
    for index, state in adam.state_dict()["state"].items():
        tensors |= {f"adam/{index}/{key}": value for key, value in state.items()}
    with replacing(path) as partial:
        save_file(tensors, partial, {"history": json.dumps(asdict(history))})


def _resume(path: Path, run: str, model: Trainable, adam: torch.optim.Optimizer) -> History:
    if not path.exists():
        return History(run, keeps_last=model.keeps_last)
    with safe_open(path, "pt") as file:
        history = History(**json.loads(file.metadata()["history"]))
    if history.run != run:
        raise InkfillError(
            f"{path.parent} holds an unfinished run with other data or settings. "
            "Repeat that command to resume it, or choose another --out."
        )
    state: dict[int, dict[str, Tensor]] = {}
    for name, tensor in load_file(path).items():
        match name.split("/"):
            case ["model", parameter]:
                model.get_parameter(parameter).data.copy_(tensor)
            case ["adam", index, key]:
                state.setdefault(int(index), {})[key] = tensor.clone()
    adam.load_state_dict(adam.state_dict() | {"state": state})
    return history
