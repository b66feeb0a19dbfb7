"""What every handler works with: the engine, the store, and who may use them."""

import logging
import threading
from typing import Literal

from app.admission import Admission
from app.faults import log_fault
from app.keeper import Keeper
from app.owner import Owner
from core.attributes.library import Library
from core.base.errors import InkfillError
from core.base.schema import CAREFUL_MODEL, DEFAULT_MODEL, FillRequest, validate
from core.base.settings import Settings
from core.engine.engine import Engine
from core.engine.zero_gpu import ZeroGpuEngine
from core.networks.device import on_zero_gpu
from core.store import Store

RETRY_SECONDS = 60

ModelState = Literal["idle", "loading", "ready", "failed"]

logger = logging.getLogger("inkfill")


class Backend:
    def __init__(self, settings: Settings, public: bool, store: Store, library: Library, engine: Engine) -> None:
        self.engine, self.library, self.public, self._store = engine, library, public, store
        self.settings = settings
        self.owner = Owner(settings.owner_password, store.secret)
        self.admission = Admission(settings)
        self.keeper = Keeper(settings, store)
        self.models = _offered(settings)
        """The models that a public server offers."""
        self.load_failure = ""
        self._preload = False
        self._wanted = threading.Lock()  # The first caller to need the model takes this, and never releases it.
        self._closing = threading.Event()

    @classmethod
    def open(cls, settings: Settings, public: bool) -> "Backend":
        store = Store.open(settings)
        library = Library(store)
        engine = ZeroGpuEngine(settings, library, _offered(settings)) if on_zero_gpu() else Engine(settings, library)
        return cls(settings, public, store, library, engine)

    def plan_preload(self) -> None:
        """Call before the launch. A server with an open study may be there only for raters, who need no model."""
        self._preload = not self._store.studies.any_open()

    def start(self) -> None:
        self.keeper.start()
        if self._preload:
            self.need_model()

    def close(self) -> None:
        self._closing.set()
        self.keeper.close()

    def local(self) -> tuple[Store, str]:
        """Returns the store and the id of its one writer. A public server refuses."""
        if self.public:
            raise InkfillError("This Inkfill is public, so it stores no draft. The page keeps them in your browser.")
        return self._store, self._store.local_writer

    def fill_request(self, data: object) -> FillRequest:
        request = validate(FillRequest, data)
        # Another name would have the server download a model, or read a folder, of a stranger's choosing.
        if self.public and request.model not in self.models:
            offered = f"model{'s' * (len(self.models) > 1)} {', '.join(self.models)}"
            raise InkfillError(f"This Inkfill is public, so it offers only the {offered}.")
        return request

    @property
    def model_state(self) -> ModelState:
        if self.engine.ready:
            return "ready"
        if self.engine.status or ((self._preload or self._wanted.locked()) and not self.load_failure):
            return "loading"
        return "failed" if self.load_failure else "idle"

    def database_answers(self) -> bool:
        try:
            self._store.discriminators.live()
        except InkfillError:
            return False
        return True

    def need_model(self) -> None:
        """Loads the default model in the background, so that the page is up meanwhile."""
        if self._wanted.acquire(blocking=False):
            threading.Thread(target=self._load, name="load-model", daemon=True).start()

    def _load(self) -> None:
        """Keeps trying, since a load balancer sends nothing to a replica that has failed."""
        while not self._closing.is_set():
            try:
                return self.engine.load()
            except InkfillError as error:
                if self.load_failure != str(error):
                    logger.error("%s", error)
                self.load_failure = str(error)
            except Exception as error:
                log_fault(error)
                self.load_failure = "The model could not be loaded. The server's log has the details."
            self._closing.wait(RETRY_SECONDS)
        return None


def _offered(settings: Settings) -> list[str]:
    listed = settings.models or (CAREFUL_MODEL if on_zero_gpu() else "")
    return list(dict.fromkeys([DEFAULT_MODEL, *filter(None, map(str.strip, listed.split(",")))]))
