"""The repository as a Hugging Face Space: its front matter, deploying it, and ZeroGPU with a mock of its scheduler."""

import json
import os
import runpy
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import create_autospec
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest
from huggingface_hub import HfApi, RepoUrl, Volume, metadata_load
from packaging.requirements import Requirement

from core.base.schema import FillResult
from core.base.settings import Settings
from core.engine.zero_gpu import ON_CPU
from core.networks import hub
from core.networks.t5 import checkpoint
from core.store import Store
from tests.app.servers import PATIENCE, free_port
from tests.core.conftest import write_tiny_t5
from tests.core.tiny_families import write_tiny_chat

ROOT = Path(__file__).parents[2]
REQUEST = {"draft": "A secret" + " [word]," * 6, "attributes": ["sentiment:negative"], "candidates": 1}


def test_the_front_matter_agrees_with_the_requirements_and_the_model():
    space = metadata_load(ROOT / "README.md")
    lines = (ROOT / "requirements.txt").read_text().splitlines()[1:]
    required = {each.name: each.specifier for each in map(Requirement, lines)}  # so none is a path or an option
    # A Space installs these versions, or older ones, beside the requirements.
    for name, version in {"gradio": space["sdk_version"], "pydantic": "2.12.5", "torch": "2.8.0"}.items():
        assert version in required[name]
    assert {"spaces", "psycopg"} <= set(required)
    assert (ROOT / space["app_file"]).is_file() and len(space["short_description"]) <= 60
    files = dict(line.split() for line in space["preload_from_hub"])[checkpoint.T5_BASE].split(",")
    assert all(any(Path(file).match(pattern) for file in files) for pattern in hub._NEEDED)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="deploying needs a git checkout")
def test_deploying_sends_tracked_files_alone_and_mounts_only_a_private_bucket():
    deploy, api, sent = runpy.run_path(str(ROOT / "scripts" / "deploy.py"))["deploy"], create_autospec(HfApi)(), []
    api.create_repo.return_value = RepoUrl("https://huggingface.co/spaces/me/inkfill")
    api.create_bucket.return_value = SimpleNamespace(bucket_id="me/kept")
    api.get_space_runtime.return_value.volumes = [Volume(type="model", source="me/model", mount_path="/model")]
    api.upload_folder.side_effect = lambda folder_path, **_: sent.extend(os.listdir(folder_path))
    api.bucket_info.return_value.private = False
    with pytest.raises(ValueError, match="is public"):
        deploy(api, "me/inkfill", "zero-a10g", "kept")
    assert not sent and not api.set_space_volumes.called

    api.bucket_info.return_value.private = True
    deploy(api, "me/inkfill", "zero-a10g", "kept")
    assert {"README.md", "app.py", "requirements.txt", "assets"} <= set(sent) and not {".venv", ".git"} & set(sent)
    space, volumes = api.set_space_volumes.call_args.args
    assert [(each.source, each.mount_path) for each in volumes] == [("me/model", "/model"), ("me/kept", "/backups")]
    api.add_space_variable.assert_called_once_with(space, "INKFILL_BACKUPS", "/backups")


@pytest.fixture
def scheduler():
    """Lends its GPU to all but the token "spent", and notes each call."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            path, query = urlsplit(self.path).path, dict(parse_qsl(urlsplit(self.path).query))
            server.calls.setdefault(path, []).append(query)
            spent = query.get("token", "").startswith("spent")
            lent = {"idle": True, "nvidiaIndex": 0, "nvidiaUUID": "GPU-0", "allowToken": "yes"}
            self.send_response(429 if spent else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"left": 0, "wait": 60} if spent else lent).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls = {}
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.shutdown()


@pytest.mark.skipif(sys.platform != "linux", reason="the spaces package reads /proc")
def test_fills_cross_a_forked_worker_on_the_visitor_s_quota_and_sigterm_leaves_a_backup(scheduler, tmp_path):
    def by_page(token, request=REQUEST, route="fill"):
        address = addresses.setdefault(token, f"192.0.2.{len(addresses) + 1}")
        headers = {"X-IP-Token": f"{token}.e30.x", "X-Inkfill-Visitor": token, "X-Forwarded-For": address}
        answer = http.post(f"/inkfill/{route}", json=request, headers=headers)
        return [line for line in map(json.loads, answer.text.splitlines()) if "status" not in line]

    port, addresses = free_port(), {}
    environment = os.environ | {
        "GRADIO_SERVER_PORT": str(port),
        "INKFILL_BACKUPS": str(tmp_path / "bucket"),
        "INKFILL_CACHE": str(tmp_path / "cache"),
        "INKFILL_THREADS": "1",
        "INKFILL_VISITOR_SECONDS": "0.0001",  # so whoever is charged anything is refused from then on
        "SPACE_ID": "me/inkfill",
        "OMP_NUM_THREADS": "1",
        "SPACES_ZERO_GPU": "true",
        "SPACES_ZERO_DEVICE_API_URL": f"http://127.0.0.1:{scheduler.server_port}",
    }
    model = write_tiny_t5(tmp_path / "tiny", d_model=768, num_layers=1)  # as wide as the shipped discriminators
    command = [sys.executable, "-m", "tests.app.zero_gpu_site", model, write_tiny_chat(tmp_path / "chat")]
    http = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=ROOT, env=environment, **pipes) as process:
        try:
            start = []
            assert any(start.append(line) or "is running" in line for line in process.stdout), "".join(start)
            assert len(scheduler.calls["/startup-report"]) == 1

            first, last, end = by_page("page")
            assert (first["item"]["done"], last["item"]["done"], end) == (5, 6, {"end": True})
            assert last["item"]["result"]["versions"]["runtime"] == "torch bfloat16 on cuda"

            event = http.post("/gradio_api/call/fill", json={"data": [REQUEST]}, headers={"X-IP-Token": "api.e30.x"})
            answer = http.get(f"/gradio_api/call/fill/{event.json()['event_id']}").text
            result = FillResult.model_validate(*json.loads(answer.rpartition("data: ")[2]))
            assert result.versions["runtime"] == "torch bfloat16 on cuda" and result.steered[0].relevance is not None

            short = REQUEST | {"draft": "A secret [word]."}
            careful = short | {"model": "careful"}
            assert by_page("reader", {"draft": "A secret.", "model": "careful"}, "read-ahead") == [{"end": True}]
            finished = {"draft": "A secret cat.", "model": "careful", "goal": "rephrase", "candidates": 1}
            for token, request, route in (("careful", careful, "fill"), ("rewriter", finished, "rewrite")):
                versions = by_page(token, request, route)[-2]["item"]["result"]["versions"]
                assert versions["runtime"] == "torch bfloat16 on cuda" and versions["model"].startswith("careful@")
            assert not list(tmp_path.glob("cache/*-chat-*"))

            assert "no blank" in by_page("invalid", {"draft": "No gap."})[-1]["error"]
            assert by_page("refused", short | {"note": "refuse"}) == [
                {"error": short["draft"], "code": "refused", "blanks": []}
            ]
            for token, request in (("broken", short | {"note": "break"}), ("spent", short), ("spent2", careful)):
                on_cpu = by_page(token, request)[-2]["item"]["result"]
                assert on_cpu["versions"]["runtime"] == "onnxruntime int8 on cpu" and ON_CPU in on_cpu["notes"]

            asked = [call["token"].partition(".")[0] for call in scheduler.calls["/schedule"]]
            assert asked == ["page", "api", "careful", "rewriter", "refused", "broken", "spent", "spent2"]
            assert len(scheduler.calls["/release"]) == 6
            [worker] = scheduler.calls["/allow"]
            assert int(worker["pid"]) != process.pid

            # The visitor whose request forked the worker was charged nothing. One who used the CPU was.
            assert by_page("page", short)[-1] == {"end": True}
            assert by_page("spent", short)[-1]["code"] == "busy"

            edit = {"draft": "It was ___.", "fills": ["kept"], "source": "edited", "consent": True, "token": "a1" * 16}
            http.post("/inkfill/accept", json=edit).raise_for_status()
            process.terminate()
            log = process.communicate(timeout=PATIENCE)[0]
        finally:
            process.kill()
    assert process.returncode == 0 and "quota exceeded" in log and "secret" not in log
    assert Store.open(Settings(home=tmp_path / "new disk", backups=tmp_path / "bucket")).edits.count(None) == 1
