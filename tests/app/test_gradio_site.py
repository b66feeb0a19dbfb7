"""The private names of Gradio that app/gradio_site.py relies on. Setting a name that has gone would fail silently."""

import inspect
from contextvars import ContextVar
from pathlib import Path

import gradio as gr
import pytest
from gradio.context import LocalContext
from gradio.queueing import Event, Queue
from gradio.routes import BUILD_PATH_LIB, App

from app.gradio_site import GradioSite
from app.server import WEB


def test_every_queue_setting_that_is_changed_is_one_that_gradio_has_and_reads():
    class Recorder:
        pass

    site, plain = GradioSite(WEB), gr.Blocks(analytics_enabled=False).queue()._queue
    site._queue = Recorder()
    site._quieten_queue()
    assert "ANAYLTICS_CACHE_FREQUENCY" in vars(site._queue)
    reading = inspect.getsource(Queue).replace(inspect.getsource(Queue.__init__), "")
    for name in vars(site._queue):
        assert hasattr(plain, name) and f"self.{name}" in reading, name


def test_the_queue_still_finds_an_event_by_its_id_and_marks_it_dead():
    assert gr.Blocks(analytics_enabled=False).queue()._queue.event_ids_to_events == {}
    assert "self.alive = True" in inspect.getsource(Event)
    assert ".alive = False" in inspect.getsource(Queue)


@pytest.mark.parametrize("name", ["request", "blocks", "event_id"])
def test_the_local_context_still_has(name):
    assert isinstance(getattr(LocalContext, name), ContextVar)


def test_the_app_still_gives_its_blocks_and_the_blocks_their_state():
    blocks = gr.Blocks(analytics_enabled=False)
    assert callable(App.get_blocks) and callable(blocks.block_thread)
    assert blocks.is_running is False and blocks.local_url is None


def test_the_front_end_still_says_when_a_space_offers_quota_headers():
    """assets/web/wire.js reads this property of the window."""
    assert any(b"supports_zerogpu_headers" in path.read_bytes() for path in Path(BUILD_PATH_LIB).glob("*.js"))
