"""The families of infillers, and which of them a name, a folder or a hub name means.

To add a family, write a module with `load(source, loader) -> Infiller` and give it a line in FAMILIES. A family that
can be trained also names a module with `trainable(source, full) -> Trainable`, and one that can be steered by
gradient a module with `load(infiller, loader) -> Differentiable`. Modules are imported when chosen. A family with a
network of its own, which has `own_tokens`, is trained by `trainable(source, texts)`.
"""

from dataclasses import dataclass
from importlib.resources import files
from os.path import isfile
from pathlib import Path

from core.base.errors import InkfillError
from core.base.schema import CAREFUL_MODEL, SERVER_MODEL
from core.infillers.profile import CHAT_MODEL, SPAN_MODEL, Profile
from core.networks.adapter import FILE_NAME, Adapter
from core.networks.hub import model_type
from core.networks.t5.checkpoint import T5_BASE

GPT2 = "openai-community/gpt2"
LANGUAGE_MODEL = "HuggingFaceTB/SmolLM3-3B"


@dataclass(frozen=True)
class Family:
    module: str
    base: str
    """The checkpoint that the family's name stands for, with the adapter in assets/models/NAME if there is one.

    For a family that is trained from scratch, it is the name of a shape, or of the model that it builds on."""
    model_type: str | None
    """In the config.json of its checkpoints."""
    training: str | None = None
    gradient: str | None = None
    baseline: bool = True
    """Whether it is there for research, to compare the default with."""
    pretrained: bool = False
    """Whether its base fills blanks with no training."""
    own_tokens: int | None = None
    """For a network of Inkfill's own, the tokens that it takes to train one: about an hour of one core."""
    profile: Profile = SPAN_MODEL


FAMILIES = {
    "t5": Family(
        "core.infillers.t5",
        T5_BASE,
        "t5",
        "core.training.t5",
        "core.infillers.t5_gradient",
        baseline=False,
        pretrained=True,
    ),
    "lm": Family("core.infillers.lm", LANGUAGE_MODEL, None, baseline=False, pretrained=True, profile=CHAT_MODEL),
    "atip": Family(
        "core.infillers.baselines.gpt2.infiller",
        GPT2,
        "gpt2",
        "core.training.baselines.gpt2",
        "core.infillers.baselines.gpt2.gradient",
    ),
    "ilm": Family(
        "core.infillers.baselines.gpt2.infiller",
        GPT2,
        "gpt2",
        "core.training.baselines.gpt2",
        "core.infillers.baselines.gpt2.gradient",
    ),
    "bert": Family("core.infillers.baselines.masked", "google-bert/bert-base-cased", "bert", pretrained=True),
    "roberta": Family("core.infillers.baselines.masked", "FacebookAI/roberta-base", "roberta", pretrained=True),
    "self-attn": Family(
        "core.infillers.baselines.self_attn", "new", None, "core.training.baselines.scratch", own_tokens=10_000_000
    ),
    "tcvae": Family(
        "core.infillers.baselines.tcvae", "new", None, "core.training.baselines.scratch", own_tokens=15_000_000
    ),
    "inset": Family(
        "core.infillers.baselines.inset",
        "distilbert/distilgpt2",
        None,
        "core.training.baselines.inset",
        own_tokens=800_000,
    ),
    "seq2seq": Family(
        "core.infillers.baselines.seq2seq", "new", None, "core.training.baselines.seq2seq", own_tokens=20_000_000
    ),
    "tigs": Family(
        "core.infillers.baselines.tigs",
        "seq2seq",
        None,
        "core.training.baselines.seq2seq",
        pretrained=True,
        own_tokens=20_000_000,
    ),
    "maskgan": Family(
        "core.infillers.baselines.seq2seq", "seq2seq", None, "core.training.baselines.maskgan", own_tokens=5_000_000
    ),
    "blm": Family("core.infillers.baselines.blm", "new", None, "core.training.baselines.blm", own_tokens=15_000_000),
}


@dataclass(frozen=True)
class Source:
    """Where a model's weights are."""

    family: str
    base: str
    adapter: Adapter | None = None


def identify(model: str) -> Source:
    """`model` is a family, FAMILY:CHECKPOINT, a folder that training wrote, a checkpoint's folder, or a hub name."""
    model = "lm" if model == CAREFUL_MODEL else model
    name, _, base = model.partition(":")
    if name == SERVER_MODEL:
        raise InkfillError(
            f"The model {SERVER_MODEL} has no weights here, and takes nothing after its name. "
            "Only the owner chooses it, with INKFILL_SERVER_URL and INKFILL_SERVER_MODEL."
        )
    if name in FAMILIES and base:
        return Source(name, base)
    if adapter := _adapter_in(shipped(model) if model in FAMILIES else Path(model)):
        if adapter.family not in FAMILIES:
            raise InkfillError(f"{model} is a model of the family {adapter.family}, which this version does not have.")
        return Source(adapter.family, adapter.base, adapter)
    if model in FAMILIES:
        return Source(model, FAMILIES[model].base)
    found = model_type(model)
    names = [name for name, family in FAMILIES.items() if family.model_type == found]
    if not names:
        types = ", ".join(dict.fromkeys(family.model_type for family in FAMILIES.values() if family.model_type))
        raise InkfillError(
            f"{model} is a {found} model. Those that can fill blanks are: {types}. "
            f"If it is a chat model, ask for lm:{model}."
        )
    return Source(names[0], model)


def is_prompted(model: str) -> bool:
    """Whether the name is of a model that follows prompts. These are the slow ones. Nothing is downloaded."""
    if model in (CAREFUL_MODEL, SERVER_MODEL):
        return True
    name = model.partition(":")[0]
    if name not in FAMILIES and (adapter := _adapter_in(Path(model))):
        name = adapter.family
    return name in FAMILIES and FAMILIES[name].profile.prompted


def lacks_weights(model: str) -> bool:
    """Whether the name is of a family that must be trained, and no weights ship for it. Nothing is downloaded."""
    return model in FAMILIES and not FAMILIES[model].pretrained and not (shipped(model) / FILE_NAME).is_file()


def gradient_module(family: str) -> str:
    if family in FAMILIES and (module := FAMILIES[family].gradient):
        return module
    able = ", ".join(name for name, each in FAMILIES.items() if each.gradient)
    raise InkfillError(
        f"A {family} model keeps no history for gradient steering to shift. Use the method guided, or one of {able}."
    )


def _adapter_in(folder: Path) -> Adapter | None:
    """`Path.is_file` would fail on a name that is too long for a file."""
    return Adapter.open(folder / FILE_NAME) if isfile(folder / FILE_NAME) else None


def shipped(family: str) -> Path:
    return Path(str(files("assets") / "models" / family))
