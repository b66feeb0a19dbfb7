"""The real workshop and library, reading with an encoder that only hashes words."""

from core.attributes.library import Library
from core.files.edits import AcceptRequest
from tests.core.workshop.conftest import SUBJECTS, hashed, written

EXAMPLES = [(text, label) for label, vocabulary in SUBJECTS.items() for text in written(vocabulary, 30)]
PASTED = "\n".join(f"{label}: {text}" for text, label in EXAMPLES)
TEXTS = "\n".join(text for text, _ in EXAMPLES)


def teach_to_read(engine, monkeypatch):
    monkeypatch.setattr(engine, "_read", hashed, raising=False)
    monkeypatch.setattr("core.networks.embedder.Embedder", lambda: hashed)


def with_workshop(server, store, monkeypatch):
    library = Library(store)

    def score(name, texts):
        discriminator, _ = library.live(name)
        return (
            dict(zip(discriminator.labels, p.tolist(), strict=True)) for p in discriminator.probabilities(hashed(texts))
        )

    teach_to_read(server.engine, monkeypatch)
    monkeypatch.setattr(server.engine, "score", score, raising=False)
    monkeypatch.setattr(server.site.backend, "library", library)
    return server


def accept_edits(store, name, each=6, wrongly=False):
    """Simulated steered fills, for each of the subjects."""
    labels = list(SUBJECTS)
    for label, asked in zip(labels, labels[wrongly:] + labels[:wrongly], strict=True):
        for text in written(SUBJECTS[label], each, seed=1):
            edit = AcceptRequest(draft="The ___.", fills=[text[4:-1]], attributes=[f"{name}:{asked}"], source="steered")
            store.edits.add(store.local_writer, edit)
