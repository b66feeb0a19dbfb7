"""Studies and raters for tests."""

import io
import secrets

from core.studies.exchange import read_ratings, write_table
from core.studies.outputs import prepare
from core.studies.plan import Plan
from core.studies.records import Output
from core.studies.report import make_report

SYSTEMS = ("walrus", "heron", "otter")


def outputs(items=4, systems=2, attribute="sentiment:negative"):
    """A text says which item and system it is, by number."""
    return [
        Output(f"item-{item}", system, f"Text {item} {number}", attribute)
        for item in range(items)
        for number, system in enumerate(SYSTEMS[:systems])
    ]


def create(store, texts=None, name="pilot", **plan):
    store.studies.random.seed(0)
    return store.studies.create(name, prepare(Plan(**{"checks": 0, "min_seconds": 0} | plan), texts or outputs()))


def add(store, text, name="pilot", file="ratings.csv", **options):
    return store.studies.add_ratings(name, read_ratings(text.encode(), file), **options)


def export(store, format="csv", table="ratings", name="pilot"):
    file = io.StringIO(newline="")
    write_table(store.studies.snapshot(name), table, file, format)
    return file.getvalue()


def report(store, name="pilot", **options):
    return make_report(store.studies.snapshot(name), **options)


def asked_for(item):
    """The answer that an attention check asks for, or None for another item."""
    words = {"choose 1": 1, "choose 2": 2, "choose 4": 4, "choose 5": 5, "A is better": 1, "B is better": 3}
    return next((choice for phrase, choice in words.items() if phrase in item["texts"][0]), None)


class Sitter:
    def __init__(self, store, study, name, prolific=None, choices=()):
        self.desk, self.link = store.studies.rating, study.link
        self.token = self.desk.join(self.link, name, secrets.token_hex(16), prolific, choices)["token"]
        self.look()

    def look(self, position=None):
        self.view = self.desk.view(self.link, self.token, position)
        return self.item

    @property
    def item(self):
        return self.view.get("item")

    def answer(self, choice, item=None):
        item = item or self.item
        choices = dict.fromkeys(item["criteria"], choice)
        self.view = self.desk.answer(self.link, self.token, item["position"], item["revision"], choices)
        return self.item

    def rate_all(self, judge=lambda texts: 3, attentive=True):
        while self.item:
            self.answer((attentive and asked_for(self.item)) or judge(self.item["texts"]))
        return self.desk.finish(self.link, self.token)
