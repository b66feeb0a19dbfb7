import json
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path
from random import Random

import numpy as np
import pytest
import sacrebleu
from sklearn.metrics import f1_score

from app.cli import common
from core.base.errors import InkfillError
from core.base.schema import FillResult
from core.evaluation import judges
from core.evaluation.comparison import metrics, ngrams, plots, run
from core.text.draft import find_blanks, splice

MOODS = {"up": "good", "very-down": "bad"}
STEERED = ("--attribute", "Mood", "--limit", 12)


class Engine:
    """Writes the target's word when steered, and otherwise one that depends on the seed."""

    def __init__(self):
        self.requests, self.version, self.before = [], "1", lambda request: None
        self.discriminator = 1

    def fill(self, request):
        self.before(request)
        self.requests.append(request)
        spans = [(blank.start, blank.end) for blank in find_blanks(request.draft)]

        def column(word):
            fills = [word] * len(spans)
            return [{"text": splice(request.draft, spans, fills), "fills": fills, "relevance": 0, "fluency": 0}]

        return FillResult(
            draft=request.draft,
            blanks=[],
            unmodified=column(Random(request.seed).choice(["good", "bad", "<i>plain</i>"])),
            steered=column(" ".join([MOODS[request.attributes[0][5:]]] * 3)) if request.attributes else [],
            notes=[],
            seed=request.seed,
            seconds=len(spans) / 10,
            settings={},
            versions={
                "model": self.version,
                "runtime": "fake",
                "discriminators": {"mood": self.discriminator} if request.attributes else {},
            },
        )

    def score(self, name, texts):
        if name != "mood":
            raise InkfillError(f"There is no attribute called {name}.")
        return ({"up": 0.8, "very-down": 0.2} if "good" in text else {"up": 0.3, "very-down": 0.7} for text in texts)


class CountingJudge:
    def __init__(self, training, embed):
        CountingJudge.training = training

    def __call__(self, texts):
        return np.array(["up" if text.count("good") > text.count("bad") else "very-down" for text in texts])


REAL = {(run, "Judge"): run.Judge, (plots, "trade_off"): plots.trade_off, (plots, "sweep"): plots.sweep}


@pytest.fixture(autouse=True)
def engine(monkeypatch, inkfill):
    """Fitting and drawing are slow, so all tests but one do without."""
    engine = Engine()
    monkeypatch.setattr(common, "open_engine", lambda: engine)
    monkeypatch.setattr(judges, "surprisals", lambda texts: [(float(len(t)), len(t.split())) for t in texts])
    monkeypatch.setattr(
        judges, "label_encoder", lambda: lambda texts: [[t.count("good"), t.count("bad")] for t in texts]
    )
    monkeypatch.setattr(run, "Judge", CountingJudge)
    monkeypatch.setattr(plots, "trade_off", lambda *_: b"")
    monkeypatch.setattr(plots, "sweep", lambda *_: b"")
    monkeypatch.setattr(ngrams, "wordnet", lambda: None)
    write("data.jsonl", reviews(60))
    return engine


def reviews(count, first=0):
    moods = [("good", "Up"), ("bad", "very down")] * count
    return [(f"Film {first + n} was {w}, and all of us said so.", label) for n, (w, label) in enumerate(moods[:count])]


def write(name, rows):
    Path(name).write_text("".join(json.dumps({"text": text, "label": label}) + "\n" for text, label in rows))


@pytest.fixture
def evaluate(inkfill):
    def call(systems, *more, out="out", data="data.jsonl"):
        done = inkfill("evaluate", "--data", data, "--systems", systems, "--out", out, *more)
        if done.status == 0:
            done.results = json.loads(Path(out, "results.json").read_text())
            done.outputs = [json.loads(line) for line in Path(out, "outputs.jsonl").read_text().splitlines()]
        return done

    return call


def test_a_target_is_steered_away_from_its_stronger_label(engine, evaluate, monkeypatch):
    monkeypatch.setattr(
        engine, "score", lambda _, texts: ({"up": 0.5, "very-up": 0.2, "very-down": 0.3} for _ in texts)
    )
    assert evaluate("a", *STEERED).status == 0
    asked = {tuple(request.attributes) for request in engine.requests}
    assert asked == {(), ("mood:up", "mood:very-up=-0.5"), ("mood:very-down",)}


def test_models_that_give_only_finished_fills_are_systems_like_any_other(engine, evaluate):
    Path("mine").mkdir()
    done = evaluate("lm,lm:Owner/Chat,lm:mine,careful,server:unmodified", *STEERED)
    assert {request.model for request in engine.requests} == {"lm", "lm:Owner/Chat", "lm:mine", "careful", "server"}
    assert len(of(done, "lm:mine:guided")) == len(of(done, "server:unmodified")) == done.results["compared"] == 12


def of(done, system, rate=0.5):
    return [line for line in done.outputs if (line["system"], line["mask_rate"]) == (system, rate)]


def test_systems_fill_the_same_masks_and_the_judge_never_learns_them(evaluate):
    write("data.jsonl", [*reviews(60), *((text.upper(), label) for text, label in reviews(60))])
    done = evaluate("t5:unmodified,t5,bert", *STEERED)
    results, steered, plain = done.results, of(done, "t5:guided"), of(done, "t5:unmodified")
    assert list(results["systems"]) == ["t5:unmodified", "t5:guided", "bert:guided", "human"]
    assert [line["draft"] for line in steered] == [line["draft"] for line in of(done, "bert:guided")]
    assert all(MOODS[line["label"]] in line["fills"][0] for line in steered)
    truths, verdicts = ([line[key] for line in plain] for key in ("label", "judged"))
    found = results["systems"]["t5:unmodified"]
    assert found["metrics"]["accuracy"]["value"] == pytest.approx(f1_score(truths, verdicts, average="macro"))
    assert found["masked"] == 0.5 and results["compared"] == 12
    gain = next(each for each in results["comparisons"] if each["metric"] == "accuracy")
    assert (gain["system"], gain["versus"]) == ("t5:guided", "t5:unmodified")
    assert gain["estimate"] == pytest.approx(1 - found["metrics"]["accuracy"]["value"])
    originals = {line["text"].lower() for line in of(done, "human")}
    assert len(originals) == 12 and originals.isdisjoint(row.text.lower() for row in CountingJudge.training)
    assert results["judge"]["fitted_on"] + results["judge"]["scored_on"] == 60
    assert "t5:guided" in done.out and "Filling: 36 of 36" in done.err


def test_without_an_attribute_models_are_unmodified_and_there_is_no_accuracy(evaluate, engine):
    done = evaluate("t5,bert")
    results = done.results
    assert done.out.split()[:8] == ["System", "Perplexity", "Dist-1", "Dist-2", "Dist-3", "Seconds", "Masked", "Failed"]
    found = set(results["systems"]["bert:unmodified"]["metrics"])
    assert found > {"bleu", "nist_4", "meteor_stems", "fill_dist_1"} and found.isdisjoint({"accuracy", "relevance"})
    assert {each["metric"] for each in results["comparisons"]} == {"perplexity", "dist_1", "dist_2", "dist_3"}
    assert (results["judge"], results["no_accuracy"], results["texts"]) == (None, "No attribute was given.", 60)
    assert not any(request.attributes for request in engine.requests)


def test_unclear_columns_can_be_chosen(evaluate):
    Path("de.jsonl").write_text(Path("data.jsonl").read_text().replace('"text"', '"Satz"'))
    assert "--column text=FIELD" in evaluate("t5", data="de.jsonl").err
    assert len(evaluate("t5", "--column", "text=Satz", "--limit", 3, data="de.jsonl").outputs) >= 3


def test_unlabelled_texts_are_steered_to_the_discriminators_label(evaluate):
    Path("plain.txt").write_text("It was good. Then it was bad.\nSo very bad. Good.\nOne\nA ___ of its own.\n")
    done = evaluate("t5", "--attribute", "mood", "--sentences", 1, data="plain.txt")
    assert {line["text"]: line["target"] for line in of(done, "human")} == {
        "It was good.": "up",
        "So very bad.": "very-down",
    }
    assert done.results["no_accuracy"] == "The texts have no labels."
    assert "fewer than two words" in done.out and "a blank of its own" in done.out


def test_a_small_file_has_no_accuracy_until_the_judge_is_given_texts(evaluate):
    write("data.jsonl", reviews(1))
    write("more.jsonl", reviews(30))
    done = evaluate("t5", *STEERED)
    assert "leaves 0 of up" in done.results["no_accuracy"] and "--judge-data" in done.err
    assert done.results["systems"]["t5:guided"]["metrics"]["perplexity"]["low"] is None
    judge = evaluate("t5", *STEERED, "--judge-data", "more.jsonl", out="judged").results["judge"]
    assert (judge["fitted_on"], judge["scored_on"]) == (24, 6)


def test_ablations_and_sweeps_change_one_thing_at_a_time(evaluate, engine):
    sweeps = ("--sweep", "lambda", "--sweep", "delta=0.5,0", "--sweep", "mask-rate")
    done = evaluate("atip:gradient@alpha=2", *STEERED, "--ablations", *sweeps)
    name = "atip:gradient@alpha=2"
    assert list(done.results["systems"]) == ["atip:unmodified", f"{name}@kl=0@delta=0", name, "human"]
    kl, delta, rate = done.results["sweeps"]
    assert [point["value"] for point in kl["points"] + delta["points"]] == [0.2, 0.3, 0.4, 0.5, 0.6, 0, 0.5]
    assert [point["masked"] for point in rate["points"]] == pytest.approx([n / 10 for n in range(1, 8)])
    asked = {(r.gradient.kl, r.gradient.delta) for r in engine.requests if r.gradient.alpha == 2}
    assert asked == {(None, None), (0, 0), (None, 0), (None, 0.5), *((n / 10, None) for n in range(2, 7))}


@pytest.mark.parametrize("torn", [1, 40])
def test_resuming_gives_the_uninterrupted_result(evaluate, engine, torn):
    arguments = ("t5:unmodified,t5,bert", *STEERED, "--sweep", "mask-rate=0.2")
    whole = evaluate(*arguments, out="whole")
    requests, engine.requests = len(engine.requests), []

    def kill(request):
        if len(engine.requests) == 31:
            raise SystemExit

    engine.before = kill
    with pytest.raises(SystemExit):
        evaluate(*arguments)
    journal = Path("out/progress.jsonl")
    journal.write_bytes(journal.read_bytes()[: -torn or None])
    engine.requests, engine.before = [], lambda request: None
    assert evaluate(*arguments).results == whole.results
    assert len(engine.requests) < requests - 20
    assert Path("out/outputs.jsonl").read_bytes() == Path("whole/outputs.jsonl").read_bytes()
    engine.requests = []
    assert evaluate(*arguments).results == whole.results
    assert {request.draft for request in engine.requests} == {"The room was ___."}


def test_a_folder_is_extended_in_pieces_and_no_fill_is_made_twice(evaluate, engine):
    def steered_fills(*arguments):
        engine.requests = []
        done = evaluate(*arguments, "--attribute", "mood")
        return done, Counter(r.model for r in engine.requests if r.attributes and "<mask>" in r.draft)

    everything = ("t5,bert", "--limit", 12, "--sweep", "relevance=0.1")
    first, made = steered_fills("t5", "--limit", 8)
    assert made == {"t5": 8}
    done, made = steered_fills("bert", "--limit", 3)
    assert made == {"bert": 3} and list(done.results["systems"]) == ["bert:guided", "human"]
    assert "Filling: 3 of 3" in done.err
    done, made = steered_fills(*everything)
    assert made == {"t5": 4 + 12, "bert": 9 + 12}
    whole = evaluate(*everything, "--attribute", "mood", out="whole")
    assert (done.results, done.outputs) == (whole.results, whole.outputs)
    done, made = steered_fills("t5", "--limit", 8)
    assert not made and (done.results, done.outputs) == (first.results, first.outputs)
    assert not steered_fills(*everything)[1]


def test_a_folder_remembers_the_versions_of_what_a_later_command_left_out(evaluate, engine):
    evaluate("t5", *STEERED)
    engine.version, engine.discriminator = "retrained", 2
    assert evaluate("bert:unmodified", *STEERED).status == 0
    assert "other settings (models: t5)" in evaluate("bert:unmodified,t5:unmodified", *STEERED).err
    assert "other settings (discriminators: mood)" in evaluate("bert", *STEERED).err


def test_a_folder_of_the_first_release_is_resumed(evaluate, engine):
    Path("out").mkdir()
    Path("out/settings.json").write_text(
        '{"data": "05a0f1294ee47a98555cd96753dc4f99de75e2e2797e5f31fe6112d2e3e94def", "judge_data": null, '
        '"attribute": null, "systems": ["t5:unmodified"], "sweeps": {}, "limit": 2, "mask_rate": 0.5, "sentences": '
        'null, "seed": 0, "models": {"t5": {"weights": "1", "runtime": "fake"}}, "discriminators": {}}'
    )
    Path("out/progress.jsonl").write_text(
        '{"system": "t5:unmodified", "item": 25, "draft": "<mask> 24 <mask>, <mask> of us said so.", "text": "bad 24 '
        'bad, bad of us said so.", "fills": ["bad", "bad", "bad"], "seconds": 0.3, "notes": [], "error": null}\n'
    )
    assert "other settings (task)" in evaluate("t5", "--task", "blanks=1").err
    assert evaluate("t5", "--limit", 2).results["compared"] == 2
    assert [request.draft for request in engine.requests[1:]] == ["<mask> 54 was good, <mask> all <mask> us <mask>."]


def bleu(said, truths):
    return pytest.approx(sacrebleu.corpus_bleu(said, [truths], lowercase=True).score)


def test_blanks_are_scored_within_the_whole_text_beside_the_template(evaluate):
    done = evaluate("t5,Template", "--task", "Blanks=2", "--mask-rate", 0.3, "--sweep", "mask-rate=0.5", "--limit", 8)
    systems, truths = done.results["systems"], [line["text"] for line in of(done, "human", 0.3)]
    assert list(systems) == ["template", "t5:unmodified", "human"] and systems["human"]["masked"] == 0.3
    assert {len(line["fills"]) for line in done.outputs} == {2}
    for name, curve in zip(("template", "t5:unmodified"), done.results["sweeps"], strict=True):
        for rate, score in ((0.3, systems[name]), (0.5, curve["points"][0])):
            assert score["metrics"]["bleu"]["value"] == bleu([line["text"] for line in of(done, name, rate)], truths)
    assert all(line["text"] == line["draft"].replace("[phrase]", "□") for line in of(done, "template"))
    assert "perplexity" not in systems["template"]["metrics"] and "bleu" not in systems["human"]["metrics"]
    assert [each["metric"] for each in done.results["comparisons"]] == ["bleu", "meteor_stems"]
    assert "METEOR (stems only)" in done.out and "Dist" not in done.out


def test_the_judge_never_learns_the_text_that_anchors_were_taken_from(evaluate):
    write("data.jsonl", [(f"{text} The end.", label) for text, label in reviews(60)])
    done = evaluate("t5", *STEERED, "--task", "anchors")
    assert done.results["systems"]["template"]["masked"] == 0.8 and done.results["settings"]["mask_rate"] is None
    clauses = tuple(line["text"] for line in of(done, "human", None))
    assert len(clauses) == 12 and not any(row.text.startswith(clauses) for row in CountingJudge.training)


def test_a_missing_sentence_is_scored_alone_and_by_its_position(evaluate, engine, monkeypatch):
    def embed(sentences):
        read.extend(sentences)
        return np.eye(41)[[int("".join(filter(str.isdigit, sentence)) or 40) for sentence in sentences]]

    def write_sentence(request):
        result = Engine.fill(engine, request)
        (blank,), best = find_blanks(request.draft), result.unmodified[0]
        best.fills = [f"Cat {request.seed - 1 if request.seed % 2 else ''} sat on a mat."]
        best.text = splice(request.draft, [(blank.start, blank.end)], best.fills)
        return result

    read, engine.fill = [], write_sentence
    monkeypatch.setattr(judges, "label_encoder", lambda: embed)
    write("data.jsonl", [(f"Cat {n} woke up. Cat {n} sat on a rug. Then cat {n} slept.", None) for n in range(40)])
    done = evaluate("t5", "--task", "sentence", "--limit", 15)
    results, lines, truths = done.results, of(done, "t5:unmodified", None), of(done, "human", None)

    def expected(positions):
        return bleu(*([e["fills"][0] for e in each if e["position"] in positions] for each in (lines, truths)))

    found = results["systems"]["t5:unmodified"]["metrics"]
    assert found["bleu"]["value"] == expected([1, 2, 3])
    by_position = [each["systems"]["t5:unmodified"]["bleu"]["value"] for each in results["positions"]]
    assert by_position == [expected([n]) for n in (1, 2, 3)] and sum(e["texts"] for e in results["positions"]) == 15
    assert [line["fooled"] for line in lines] == [line["item"] % 2 == 1 for line in lines]
    assert found["adversarial_success"]["value"] == pytest.approx(np.mean([line["fooled"] for line in lines]))
    assert (results["adversary"]["fitted_on"], results["adversary"]["scored_on"]) == (20, 5)
    assert {line["fills"][0] for line in truths}.isdisjoint(read[: 25 * 3])
    assert "BLEU by the missing sentence's position" in done.out and "[sentence]" in engine.requests[0].draft

    cued = evaluate("t5", "--task", "keywords", "--limit", 35, out="cued")
    assert [line["fills"] for line in of(cued, "human", None)[:15]] == [line["fills"] for line in truths]
    assert all(len(find_blanks(line["draft"])[0].keywords) == 2 for line in cued.outputs)
    assert cued.results["adversary"] is None and "and has 5. Lower --limit" in cued.out


def test_without_the_research_extra_only_the_default_task_runs(evaluate, monkeypatch):
    monkeypatch.setattr(metrics, "find_spec", lambda name: None)
    assert ".[research]" in evaluate("t5", "--task", "sentence").err and not Path("out").exists()
    done = evaluate("t5", "--limit", 3)
    assert "bleu" not in done.results["systems"]["t5:unmodified"]["metrics"] and ".[research]" in done.out


def test_a_folder_made_with_other_settings_is_refused_and_kept(evaluate, engine):
    evaluate("t5", *STEERED)
    kept = {path: path.read_bytes() for path in Path("out").iterdir()}
    assert "other settings (mask_rate, seed)" in evaluate("bert", *STEERED, "--seed", 1, "--mask-rate", 0.3).err
    write("other.jsonl", reviews(60, first=1))
    assert "other settings (data)" in evaluate("t5", *STEERED, data="other.jsonl").err
    engine.version = "retrained"
    assert "other settings (models: t5)" in evaluate("t5", *STEERED).err
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == kept
    Path("out/settings.json").unlink()
    assert "already holds results.json" in evaluate("t5", *STEERED).err


def test_a_failed_text_is_left_out_for_all_systems_and_tried_again(evaluate, engine):
    whole = evaluate("t5,bert,roberta", *STEERED, out="whole")
    hard = of(whole, "human")[3]["item"]

    def fail(request):
        if (request.model == "bert" and request.seed == hard) or (request.model == "roberta" and "<" in request.draft):
            raise MemoryError("too long")

    engine.before = fail
    done = evaluate("t5,bert,roberta", *STEERED)
    systems, kept = done.results["systems"], [line for line in of(whole, "t5:guided") if line["item"] != hard]
    assert (done.results["compared"], systems["bert:guided"]["failed"]) == (11, 1)
    assert systems["t5:guided"]["metrics"]["seconds"]["value"] == pytest.approx(np.mean([k["seconds"] for k in kept]))
    assert systems["roberta:guided"] == {"masked": None, "failed": 12, "metrics": {}}
    assert "bert:guided failed on 1 of 12 texts: MemoryError: too long" in done.out
    assert "over the 11 of 12 texts" in Path("out/report.html").read_text()
    engine.before = lambda request: None
    assert evaluate("t5,bert,roberta", *STEERED).results == whole.results


def test_a_system_that_cannot_run_fails_before_anything_is_written(evaluate, engine):
    def untrained(request):
        if request.model == "ilm":
            raise InkfillError("It has no weights.")

    engine.before = untrained
    assert evaluate("t5,ilm").err.endswith("ilm:unmodified cannot run: It has no weights.\n")
    assert not Path("out").exists()


def test_a_new_metric_is_one_function(evaluate, monkeypatch):
    monkeypatch.setitem(metrics.METRICS, "blanks", None)

    @metrics.metric("Blanks a text", most=250)
    def blanks(outputs):
        return metrics.mean_of([len(each.output.fills) for each in outputs])

    done = evaluate("t5,bert")
    assert done.results["systems"]["human"]["metrics"]["blanks"]["low"] > 1
    assert done.results["comparisons"][-1]["metric"] == "blanks" and "Blanks a text" in done.out


def test_users_text_is_literal_in_a_self_contained_report(evaluate, monkeypatch):
    for (module, name), real in REAL.items():
        monkeypatch.setattr(module, name, real)
    attack, model = "<script>alert('$title &amp;')</script>", "_$a^$<img src=x>"
    write("a&amp;b.jsonl", [(f"{text} {attack}", label) for text, label in reviews(40)])
    done = evaluate(model, *STEERED, "--ablations", "--sweep", "relevance=0,1", data="a&amp;b.jsonl")
    assert done.results["judge"]["accuracy"]["value"] == 1
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), texts.append
    parser.feed(Path("out/report.html").read_text(encoding="utf-8"))
    for literal in (attack, f"{model}:guided", "<i>plain</i>", "Evaluation of a&amp;b.jsonl"):
        assert literal in "".join(texts)
    assert {"script", "i", "link"}.isdisjoint(name for name, _ in tags)
    sources = [value for _, attributes in tags for key, value in attributes if key in ("src", "srcset", "href")]
    assert len(sources) == 4 and all(source.startswith("data:image/svg+xml;base64,PD94") for source in sources)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("t5:guided",), "Add --attribute"),
        ((",",), "systems"),
        (("t5", "--attribute", "mood:up"), "a name alone"),
        (("t5", "--attribute", "tone"), "no attribute called tone"),
        (("t5", "--mask-rate", 50), "mask_rate"),
        (("t5", "--limit", 0), "limit"),
        (("t5", "--task", "blanks"), "blanks=N (1 to 10)"),
        (("t5", "--task", "blanks=0"), "no task called"),
        (("t5", "--task", "sentence", "--mask-rate", 0.5), "has no mask rate"),
        (("t5", "--task", "anchors", "--sweep", "mask-rate"), "has no mask rate"),
        (("t5", "--task", "sentence"), "each has fewer than two sentences"),
        (("t5", *STEERED, "--sweep", "delta"), "None of the systems has the setting delta"),
        (("t5", *STEERED, "--sweep", "fluency"), "Give the values"),
        (("t5", "--sweep", "mask-rate=10,70"), "between 0 and 1"),
        (("t5", "--sweep", "mask-rate=nan"), "finite"),
        (("t5", *STEERED, "--data", "numbers.jsonl"), "such as '4', that is not one of up, very-down"),
        (("t5", "--out", "data.jsonl"), "Could not use the folder"),
    ],
)
def test_bad_input_gets_a_line_that_names_the_cause(evaluate, arguments, cause):
    write("numbers.jsonl", [("A good film.", "4")])
    done = evaluate(*arguments)
    assert done.status == 1 and cause in done.err.splitlines()[-1] and not Path("out").exists()
