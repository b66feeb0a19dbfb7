import json
from pathlib import Path

import pytest

from app.cli.results import print_result
from core.base.schema import Doubt, FillRequest
from core.files.documents import save_document
from tests.core.files import word_files as f


def test_every_option_reaches_the_request(inkfill, fake_engine):
    options = (
        "--attribute a:b --attribute c:d=2 --relevance 0.1 --fluency 0 --candidates 2 --seed 0 --method gradient "
        "--model folder --avoid bad --avoid nice --note Leeds --instruction Decline --spelling uk --json"
    )
    run = inkfill("fill", "It was ___ and ___.", *options.split())
    assert fake_engine.requests == [
        FillRequest(
            draft="It was ___ and ___.",
            attributes=["a:b", "c:d=2"],
            relevance=0.1,
            fluency=0,
            candidates=2,
            seed=0,
            method="gradient",
            model="folder",
            avoid=["bad", "nice"],
            note="Leeds",
            instruction="Decline",
            spelling="uk",
        )
    ]
    assert json.loads(run.out)["steered"][0]["text"] == "It was damp and damp."
    assert (run.status, run.err) == (0, "Filled 1 of 2 blanks.\n")


def test_readable_output_takes_nothing_for_markup(inkfill, fake_engine):
    run = inkfill("fill", "[red]It[/nope] :smile: \x1b[2Jwas ___.", "--attribute", "a:b")
    assert "Steered\n1. [red]It[/nope] :smile: [2Jwas damp.  (relevance 0.90, fluency 0.50)" in run.out
    assert "Note: A [bold]note." in run.out


def test_a_long_draft_is_shown_only_around_its_fills(inkfill, fake_engine):
    filler = "Some words go by. " * 100
    run = inkfill("fill", f"{filler}It was ___. {filler}So ___ too. {filler}")
    assert "It was clean. Some" in run.out
    assert "So clean too." in run.out
    assert len(run.out) < 400


def test_a_file_keeps_its_line_ends(inkfill, fake_engine):
    Path("draft").write_bytes("\ufeffZoë\r\nwas ___.\r\n".encode())
    result = json.loads(inkfill("fill", "--file", "draft", "--json").out)
    assert result["unmodified"][0]["text"] == "Zoë\r\nwas clean.\r\n"


def test_documents_are_opened_as_in_the_editor(inkfill, fake_engine):
    Path("a.md").write_text("It was ___.\n\n___\n\nThe end.")
    Path("a.docx").write_bytes(save_document("It was ___.", "a.docx"))
    for name in ("a.md", "a.docx"):
        assert len(json.loads(inkfill("fill", "--file", name, "--json").out)["blanks"]) == 1


def test_a_batch_runs_on_past_bad_lines_with_one_engine(inkfill, fake_engine):
    lines = [
        b'\xef\xbb\xbf{"draft": "One ___."}',
        b"not json",
        b"",
        b'{"draft": "caf\xe9 ___"}',
        b'{"draft": "Two ___.", "relevance": 7}',
        b'{"draft": "Two ___.", "attributes": ["no:such"]}',
        b"{}",
        b'{"draft": "Three ___.", "seed": 2}',
    ]
    Path("in.jsonl").write_bytes(b"\r\n".join(lines))
    run = inkfill("fill", "--batch", "in.jsonl", "--seed", 1)
    first, *errors, last = map(json.loads, run.out.splitlines())
    assert (first["draft"], last["draft"]) == ("One ___.", "Three ___.")
    causes = ["Line 2: Write one JSON", "not UTF-8", "relevance", "no attribute", "draft is required"]
    assert all(cause in error["error"] for cause, error in zip(causes, errors, strict=True))
    assert [request.seed for request in fake_engine.requests] == [1, 1, 2]
    assert (fake_engine.opened, run.status) == (1, 1)
    assert run.err.startswith("5 of 7 requests failed")


def test_rewrite(inkfill, fake_engine):
    run = inkfill("rewrite", "Lovely room.", "--attribute", "a:b", "--json")
    assert json.loads(run.out)["steered"][0]["text"] == "damp room."


def test_a_goal_or_an_instruction_stands_in_for_an_attribute(inkfill, fake_engine):
    assert "1. clean room." in inkfill("rewrite", "Lovely room.", "--goal", "shorter", "--no-keep-claims").out
    assert inkfill("rewrite", "Lovely room.", "--instruction", "Be calm").status == 0
    assert [(each.goal, each.instruction, each.keep_claims) for each in fake_engine.requests] == [
        ("shorter", "", False),
        (None, "Be calm", True),
    ]
    assert "--goal" in inkfill("rewrite", "Lovely room.", "--instruction", " ").err
    assert "'shorter'" in inkfill("rewrite", "Lovely room.", "--goal", "short").err


def test_a_rewrite_reports_its_progress_and_names_its_one_column(inkfill, fake_engine):
    run = inkfill("rewrite", "Lovely room.", "--goal", "shorter", "--model", "careful")
    assert (run.out.splitlines()[0], run.err) == ("Rewritten", "Rewrote 1 of 2 passages.\n")


def test_a_note_about_the_careful_model_says_how_to_get_it(fake_engine, capsys):
    result = fake_engine.rewrite(FillRequest(draft="Three rooms."))
    result.blanks, result.notes = [], ["A goal needs the careful model."]
    print_result(result, as_json=False, rewritten=True)
    assert capsys.readouterr().out.splitlines()[:2] == [
        "Note: A goal needs the careful model.",
        "To use that model, add --model careful.",
    ]


def test_doubts_are_printed_under_their_candidate(fake_engine, capsys):
    result = fake_engine.rewrite(FillRequest(draft="Three rooms."))
    result.unmodified[0].doubts = [Doubt(blank=0, start=0, end=0, kind="number", message="Three was dropped.")]
    print_result(result, as_json=False)
    assert "fluency 0.50)\n   Check: Three was dropped.\n" in capsys.readouterr().out


def test_out_writes_the_best_candidate_into_a_copy(inkfill, fake_engine):
    original = f.document(f.p("Lovely ", f.bold("___"), " and ", f.italic("___"), f.EQUATION))
    Path("a.docx").write_bytes(original)
    assert inkfill("fill", "--file", "a.docx", "--out", "b.docx", "--attribute", "a:b").err.endswith("Wrote b.docx.\n")
    assert f.outline(Path("b.docx").read_bytes()) == ["Lovely <b:damp> and <i:damp>="]
    inkfill("rewrite", "--file", "a.docx", "--out", "c.docx", "--goal", "shorter", "--track-changes")
    assert f.outline(Path("c.docx").read_bytes()) == ["<ins:clean> <b:___> and <i:___>="]
    assert Path("a.docx").read_bytes() == original


def test_out_leaves_alone_a_span_whose_rewrite_would_lose_a_citation(inkfill, fake_engine):
    original = f.document(f.p("Tides", f.field("CITATION a", "(1)"), " vary."))
    Path("a.docx").write_bytes(original)
    assert "keeps “Tides⟦(1)⟧”" in inkfill("rewrite", "--file", "a.docx", "--out", "b.docx", "--goal", "shorter").err
    assert Path("b.docx").read_bytes() == original


def test_utf16_is_read_and_written_back(inkfill, fake_engine):
    Path("a.txt").write_text("Zoë was ___.", "utf-16")
    inkfill("fill", "--file", "a.txt", "--out", "b.txt")
    assert Path("b.txt").read_bytes() == "Zoë was clean.".encode("utf-16")
    Path("in.jsonl").write_text('{"draft": "Zoë was ___."}\n' * 2, "utf-16")
    assert inkfill("fill", "--batch", "in.jsonl").out.count("was clean.") == 2


@pytest.mark.parametrize(("name", "rest"), [("a.tex", b"_ _ _\r\n"), ("a.md", b"\r\n___\r\n")])
def test_out_keeps_a_text_file_byte_for_byte(inkfill, fake_engine, name, rest):
    Path(name).write_bytes(b"\xef\xbb\xbfOne\nIt was ___.\r\n" + rest)
    assert inkfill("fill", "--file", name, "--out", f"new-{name}").status == 0
    assert Path(f"new-{name}").read_bytes() == b"\xef\xbb\xbfOne\nIt was clean.\r\n" + rest


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--out a.txt", "another name"),
        ("--out no/b.txt", "folder that exists"),
        ("--out b.pdf", "not a .txt"),
        ("--out b.docx --track-changes", "needs a .docx"),
    ],
)
def test_a_bad_out_is_refused_before_the_model_runs(inkfill, fake_engine, options, cause):
    Path("a.txt").write_text("It was ___.")
    assert cause in inkfill("fill", "--file", "a.txt", *options.split()).err
    assert not fake_engine.requests


def test_with_the_real_model(inkfill):
    run = inkfill("fill", "The room was ___.", "--attribute", "sentiment:negative", "--seed", 7, "--json")
    result = json.loads(run.out)
    assert run.status == 0
    assert [each["text"] for each in result["steered"]] == [
        f"The room was {each['fills'][0]}." for each in result["steered"]
    ]
    assert result["steered"][0]["relevance"] > result["unmodified"][0]["relevance"]
