"""The owner's routes that make an attribute: from examples, a voice, keywords, mined topics or an exported file."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from threading import Event
from typing import Literal, Self, TypeVar

from pydantic import Base64Bytes, Field, model_validator
from starlette.responses import Response

from app.routes.files import Choices, File
from app.routes.transport import Handler, job
from app.visit import Visit
from core.base.errors import InkfillError
from core.base.schema import Input, validate
from core.files import examples
from core.workshop.task import Task
from core.workshop.workshop import Workshop

MOST_FILES = 200

Item = TypeVar("Item")


class Naming(Input):
    name: str = Field(max_length=1_000)
    replace: bool = False


class Material(Naming):
    """What was pasted and the files that were chosen, which are taken together."""

    text: str = ""
    files: list[File] = Field(default=[], max_length=MOST_FILES)
    choices: Choices = {}

    def read(self, pasted: Callable[[str], list[Item]], saved: Callable[..., list[Item]]) -> list[Item]:
        if not self.text.strip() and not self.files:
            raise InkfillError("There is nothing to learn from. Paste some text, or choose a file.")
        items = pasted(self.text) if self.text.strip() else []
        return items + [
            item for file in self.files for item in saved(file.data, file.name, self.choices.get(file.name))
        ]


class Creation(Material):
    way: Literal["examples", "voice", "keywords"]


class TopicSearchRequest(Material):
    count: int | None = None


class Topics(Naming):
    """The page brings back what was discovered, so that the server keeps nothing while the owner thinks of names."""

    names: list[str]
    texts: list[str]
    key_sentences: list[str]
    assigned: list[int]

    @model_validator(mode="after")
    def _agree(self) -> Self:
        in_range = set(self.assigned) <= set(range(len(self.names)))
        if not in_range or not len(self.texts) == len(self.key_sentences) == len(self.assigned):
            raise ValueError("the topics do not match their texts")
        return self


class AttributeImportRequest(Naming):
    data: Base64Bytes


def workshop_of(visit: Visit) -> Workshop:
    """Refuses anyone but the owner."""
    return Workshop.of(visit.as_owner(), visit.backend.library, visit.backend.engine)


def long_job(visit: Visit, action: Callable[[Task], object]) -> Response:
    """Streams the task's status, and then what `action` returns."""
    task = Task()

    def work(stop: Event) -> Iterator[object]:
        task.stop = stop
        yield action(task)

    return job(visit, work, lambda: {"status": task.status, "progress": task.progress})


def create(visit: Visit, data: object) -> object:
    workshop, asked = workshop_of(visit), validate(Creation, data)
    name = workshop.check_name(asked.name, asked.replace)

    def make(task: Task) -> object:
        if asked.way == "keywords":
            made = workshop.create_from_keywords(name, examples.keywords_in(asked.text), task, asked.replace)
        elif asked.way == "voice":
            pages = asked.read(examples.pasted_pages, examples.read_pages)
            made = workshop.create_voice(name, pages, task, asked.replace)
        else:
            pasted = partial(examples.pasted_examples, choice=asked.choices.get(examples.PASTED))
            rows = asked.read(pasted, examples.read_examples)
            made = workshop.create(name, rows, task, asked.replace)
        return asdict(made)

    return long_job(visit, make)


def discover(visit: Visit, data: object) -> object:
    workshop, asked = workshop_of(visit), validate(TopicSearchRequest, data)
    workshop.check_name(asked.name, asked.replace)

    def find(task: Task) -> object:
        return asdict(workshop.discover(asked.read(examples.pasted_texts, examples.read_texts), asked.count, task))

    return long_job(visit, find)


def create_from_topics(visit: Visit, data: object) -> object:
    workshop, asked = workshop_of(visit), validate(Topics, data)

    def make(task: Task) -> object:
        from core.workshop.topics import Discovery, Topic

        topics = [Topic(name, [], asked.assigned.count(place), []) for place, name in enumerate(asked.names)]
        found = Discovery(topics, [], asked.texts, asked.assigned, asked.key_sentences)
        return asdict(workshop.create_from_topics(asked.name, found, asked.names, task, asked.replace))

    return long_job(visit, make)


def import_file(visit: Visit, data: object) -> object:
    workshop, asked = workshop_of(visit), validate(AttributeImportRequest, data)
    return asdict(workshop.import_file(asked.data, asked.name.strip() or None, asked.replace))


HANDLERS: dict[str, Handler] = {
    "attributes/create": create,
    "attributes/discover": discover,
    "attributes/create-from-topics": create_from_topics,
    "attributes/import": import_file,
}
