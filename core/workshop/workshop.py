"""Lets the owner create, describe, retrain, roll back, export and delete attributes.

Long work holds no lock and stores nothing until its last step, one transaction. So stopping or killing it leaves the
live version as it was.
"""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from random import Random
from typing import TYPE_CHECKING

import numpy as np

from core.attributes.discriminator import NAME_CHARACTERS, Discriminator
from core.attributes.labels import as_typed, label_of
from core.attributes.library import Library, as_version
from core.attributes.target import canonical
from core.base.errors import InkfillError
from core.files.texts import Row
from core.store import Store
from core.store.discriminators import SHIPPED
from core.store.models import now
from core.text.guard import is_profane
from core.workshop import comparisons, create, lessons
from core.workshop.background import Background, shipped_background
from core.workshop.create import Read
from core.workshop.description import Description, describe
from core.workshop.lessons import Lesson
from core.workshop.retrain import Change
from core.workshop.task import Embed, Encode, Task, embed_all, read_all
from core.workshop.update import update

if TYPE_CHECKING:
    from core.engine.engine import Engine
    from core.workshop.topics import Discovery

MOST_ATTRIBUTES = 200
ENOUGH_NEW = 50
"""Retraining is offered after this many accepts that were steered by an attribute."""
FILE_BYTES = 25_000_000
_RESERVED = "tone"
_TOPIC_EXAMPLES = 100  # How many examples of each topic the discriminator is fitted on.


@dataclass(frozen=True)
class Version:
    version: int
    origin: str
    """`shipped`, `created`, `imported` or `retrained`."""
    created_at: datetime
    live: bool


@dataclass(frozen=True)
class Retraining:
    accepted: bool
    reason: str
    version: int
    """The version that is live now."""
    lessons: int
    old: Change | None = None
    """The accuracy on the attribute's own held-out examples. It is None if no retraining was tried."""
    new: Change | None = None
    """The accuracy on held-out lessons that the live version had not learnt. It is None if there were none."""
    choices: Change | None = None
    """How often the chosen fill is predicted, in held-out choices that the live version had not learnt."""


class Workshop:
    def __init__(self, store: Store, library: Library, encode: Encode, embed: Embed | None = None) -> None:
        """`encode` gives the discriminators' features. `embed` is for mining topics, and by default MiniLM."""
        self._store, self._library, self._encode, self._embed = store, library, encode, embed

    @classmethod
    def of(cls, store: Store, library: Library, engine: "Engine") -> "Workshop":
        """Makes a workshop that shares the engine's encoder, taking turns with fills.

        No model is loaded until needed.
        """
        return cls(store, library, lambda texts, stop: engine._read(texts, stop))

    @cached_property
    def background(self) -> Background:
        return shipped_background()

    def describe(self, name: str) -> Description:
        info = self._library.info(name)
        return describe(self._library.load(info), info.version, self._is_shipped(info.name))

    def create(self, name: str, rows: Sequence[Row], task: Task | None = None, replace: bool = False) -> Description:
        """Creates an attribute from labelled examples.

        With `replace`, a user's attribute of that name gains a version.
        """
        name, live = self._claim(name, replace)
        return self._save(create.from_examples(name, rows, self._reader(task), self.background), live, task)

    def create_voice(
        self, name: str, pages: Sequence[str], task: Task | None = None, replace: bool = False
    ) -> Description:
        """Creates an attribute from pages written in one voice. Its labels are `like` and `unlike`."""
        name, live = self._claim(name, replace)
        return self._save(create.from_voice(name, pages, self._reader(task), self.background), live, task)

    def create_from_keywords(
        self, name: str, keywords: Sequence[str], task: Task | None = None, replace: bool = False
    ) -> Description:
        """Creates an attribute from keywords. Its labels are `about` and `other`."""
        name, live = self._claim(name, replace)
        return self._save(create.from_keywords(name, keywords, self._reader(task), self.background), live, task)

    def create_from_tone(
        self,
        tone: str,
        toned: Sequence[str],
        plain: Sequence[str],
        *,
        model: str,
        name: str | None = None,
        unkind: bool = False,
        task: Task | None = None,
        replace: bool = False,
    ) -> Description:
        """Creates an attribute from sentences that `model` wrote. Its labels are `in-tone` and `plain`.

        It is named after the tone unless `name` is given. With `unkind`, the guard restricts the tone.
        """
        name, live = self._claim(name or name_for_tone(tone), replace)
        made = create.from_tone(name, tone, toned, plain, model, self._reader(task), self.background)
        return self._save(dataclasses.replace(made, unkind=create.TONE_LABELS[:1] if unkind else []), live, task)

    def check_name(self, name: str, replace: bool = False) -> str:
        """The name as it would be stored. Call it before `discover`, to refuse a bad name early."""
        return self._claim(name, replace)[0]

    def discover(self, texts: Sequence[str], count: int | None = None, task: Task | None = None) -> "Discovery":
        """Finds topics in the texts, without storing anything. The same texts and count give the same topics."""
        from core.workshop import topics

        task = task or Task()
        distinct = list(dict.fromkeys(text.strip()[: create.EXAMPLE_CHARACTERS] for text in texts if text.strip()))
        if len(distinct) > topics.MINED_TEXTS:
            distinct = Random(0).sample(distinct, topics.MINED_TEXTS)
        return topics.discover(distinct, partial(embed_all, self._embed, task), self.background.names, count, task.say)

    def create_from_topics(
        self,
        name: str,
        discovery: "Discovery",
        names: Sequence[str] | None = None,
        task: Task | None = None,
        replace: bool = False,
    ) -> Description:
        """`names` has one for each topic. Topics with one name are merged, and one with an empty name is left out."""
        name, live = self._claim(name, replace)
        names = [topic.name for topic in discovery.topics] if names is None else names
        if len(names) != len(discovery.topics):
            raise InkfillError(f"There are {len(discovery.topics)} topics and {len(names)} names. Give one for each.")
        spellings = as_typed(each for each in names if each.strip())
        fitted, counted = discovery.rows([label_of(each) if each.strip() else None for each in names], _TOPIC_EXAMPLES)
        made = create.from_topics(name, fitted, counted, self._reader(task), self.background)
        return self._save(dataclasses.replace(made, spellings=spellings), live, task)

    def lessons(self, name: str) -> list[Lesson]:
        """Returns every lesson that the owner can review, whether or not it counts for retraining."""
        info = self._library.info(name)
        return lessons.gather(self._store, info.name, info.labels)

    def relabel(self, name: str, lesson: str, label: str) -> None:
        """Makes a lesson count, with this label."""
        info, label = self._library.info(name), canonical(label)
        if label not in info.labels:
            raise InkfillError(f"{info.name} has no label {label!r}. Its labels are: {', '.join(info.labels)}.")
        self._judge(name, lesson, True, label)

    def exclude(self, name: str, lesson: str) -> None:
        self._judge(name, lesson, True, None)

    def reset(self, name: str, lesson: str) -> None:
        """Withdraws the owner's verdict, so that the rules decide again."""
        self._judge(name, lesson, False, None)

    def retrain(self, name: str, task: Task | None = None) -> Retraining:
        """Learns labels from the lessons and a taste from the comparisons, as far as each passes its checks."""
        task, info, started = task or Task(), self._library.info(name), now()
        live, versions = self._library.load(info), self._store.discriminators.versions(info.name)
        first = next((each for each in versions if each.sha256 == live.base), info)
        counting = [lesson for lesson in self.lessons(name) if lesson.label]
        compared = comparisons.gather(self._store, info.name)
        found = update(self._library.load(first), live, counting, compared, self._reader(task), self.background)
        task.say("Saving.")
        version = info.version
        if found.made:
            made = as_version(replace(found.made, base=first.sha256))
            version = self._store.discriminators.add(made, "retrained", info.version)
        self._store.choices.mark_retraining(info.name, started)
        return Retraining(bool(found.made), found.reason, version, len(counting), found.old, found.new, found.choices)

    def due(self) -> dict[str, int]:
        """Maps each attribute that is worth retraining to the number of accepts since that was last tried."""
        new = self._store.choices.since_retraining(comparisons.MOST_COMPARISONS)
        return {info.name: new[info.name] for info in self._library.list() if new[info.name] >= ENOUGH_NEW}

    def versions(self, name: str) -> list[Version]:
        """Returns the attribute's versions, newest first."""
        live = self._library.info(name)
        stored = reversed(self._store.discriminators.versions(live.name))
        return [Version(each.version, each.origin, each.created_at, each.version == live.version) for each in stored]

    def rollback(self, name: str, version: int | None = None) -> int:
        """Makes any version live, by default the one that the live version replaced, and returns its number."""
        info = self._library.info(name)
        if version is None and not (version := info.replaced or info.version - 1):
            raise InkfillError(f"{info.name} is at its first version, so there is nothing to roll back to.")
        self._store.discriminators.make_live(info.name, version)
        return version

    def delete(self, name: str) -> None:
        name = self._library.info(name).name
        if self._is_shipped(name):
            raise InkfillError(f"{name} comes with Inkfill and cannot be deleted. Roll it back to undo retraining.")
        self._store.discriminators.delete(name)

    def export(self, name: str) -> bytes:
        """The live version as a .safetensors file. A user's attribute holds its example texts."""
        info = self._library.info(name)
        return self._store.discriminators.data(info.name, info.version)

    def import_file(self, data: bytes, name: str | None = None, replace: bool = False) -> Description:
        """Imports an exported attribute. It takes the name in the file, unless `name` is given."""
        if len(data) > FILE_BYTES:
            raise InkfillError(f"An attribute file can have up to {FILE_BYTES // 10**6} MB, and this one has more.")
        given, usual = Discriminator.from_bytes(data), self._library.live("sentiment")[0]
        if (given.encoder, given.weight.shape[1]) != (usual.encoder, usual.weight.shape[1]):
            raise InkfillError(f"This attribute reads the encoder {given.encoder}, and Inkfill uses {usual.encoder}.")
        name, live = self._claim(name or given.name, replace, new=bool(name))
        return self._save(_imported(given, name), live, None, "imported")

    def _is_shipped(self, name: str) -> bool:
        return any(each.origin == SHIPPED for each in self._store.discriminators.versions(name))

    def _claim(self, name: str, replace: bool, new: bool = True) -> tuple[str, int | None]:
        """Checks that the name can be used.

        Returns it as it would be stored, with the live version it would replace. The reserved name is refused only if
        it is `new`, so that an attribute that already has it can still be replaced and imported.
        """
        name, live = canonical(name), {each.name: each.version for each in self._library.list()}
        if not re.fullmatch(rf"\w[\w-]{{0,{NAME_CHARACTERS - 1}}}", name):
            raise InkfillError(f"An attribute's name has 1 to {NAME_CHARACTERS} letters, digits, spaces or hyphens.")
        if name == _RESERVED and new and name not in live:
            raise InkfillError(f"The name {name} is kept for tones that are typed in words. Choose another name.")
        if name in live and self._is_shipped(name):
            raise InkfillError(f"{name} is an attribute that comes with Inkfill. Choose another name.")
        if name in live and not replace:
            raise InkfillError(f"There is already an attribute called {name}. Choose another name, or replace it.")
        if name not in live and len(live) >= MOST_ATTRIBUTES:
            raise InkfillError(f"There are {MOST_ATTRIBUTES} attributes, which is the limit. Delete one first.")
        return name, live.get(name)

    def _save(self, made: Discriminator, live: int | None, task: Task | None, origin: str = "created") -> Description:
        (task or Task()).say("Saving.")
        return describe(made, self._store.discriminators.add(as_version(made), origin, live), False)

    def _judge(self, name: str, lesson: str, reviewed: bool, label: str | None) -> None:
        name, parts = self._library.info(name).name, re.fullmatch(r"(offer|\d{1,10})\.(\d{1,9})", lesson, re.ASCII)
        if parts and parts[1] == "offer":
            return self._store.lessons.judge_offer(name, int(parts[2]), reviewed, label)
        if parts and any(e.id == lesson for e in lessons.of_edit(self._store.edits.get(None, int(parts[1])), name)):
            return self._store.lessons.judge_edit(name, int(parts[1]), int(parts[2]), reviewed, label)
        raise InkfillError(f"{name} has no example {lesson[:40]!r}. Use an id from its review, such as 12.1.")

    def _reader(self, task: Task | None) -> Read:
        return partial(read_all, self._encode, task or Task())


def name_for_tone(tone: str) -> str:
    """Returns as many of the tone's first words as fit in an attribute's name."""
    name = "-".join(re.findall(r"[^\W_]+", tone.lower()))
    return name if len(name) <= NAME_CHARACTERS else name[: NAME_CHARACTERS + 1].rsplit("-", 1)[0][:NAME_CHARACTERS]


def _imported(given: Discriminator, name: str) -> Discriminator:
    """Prepares an imported attribute. It becomes its own base, since its earlier versions and lessons are not here."""
    clean = np.array([not is_profane(word) for word in given.words])
    if not clean.any():
        raise InkfillError("This attribute's words are all profanity, which Inkfill does not steer towards.")
    return replace(given, name=name, spellings=given.shown, base="", lessons=[], choices=[]).keeping(clean)
