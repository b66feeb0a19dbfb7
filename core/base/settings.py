"""What the environment sets: every field is read from `INKFILL_<NAME>`."""

from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path, user_data_path
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

Device = Literal["auto", "cpu", "cuda", "mps"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="INKFILL_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("inkfill", appauthor=False))
    """The data folder, which holds the database."""
    cache: Path = Field(default_factory=lambda: user_cache_path("inkfill", appauthor=False))
    """Weights converted for the CPU. They are made again if deleted."""
    device: Device = "auto"
    threads: int | None = Field(default=None, ge=1, le=256)
    """CPU threads for the model; by default one for each core that the process may use."""
    owner_password: SecretStr | None = None
    """The password that the owner signs in with on a public server. Without one, the owner's actions are turned off."""
    database_url: SecretStr | None = None
    """A PostgreSQL database, in place of the SQLite file in the data folder."""
    backups: Path | None = None
    """A folder on lasting storage. A server writes backups to it, and a new database starts from the newest."""
    backup_minutes: float = Field(default=5, gt=0, le=10_000)
    models: str = ""
    """The models that a public server offers beside the default, with commas between."""
    server_url: SecretStr | None = None
    """The OpenAI-compatible server behind the model `server`. It is kept secret in case a key was typed into it."""
    server_model: str = ""
    server_key: SecretStr | None = None
    server_timeout: float = Field(default=120, gt=0, allow_inf_nan=False)
    """The seconds that one call to that server may take."""
    visitor_requests: int = Field(default=120, ge=1)
    """How many requests for model work a visitor may make in a minute."""
    visitor_seconds: float = Field(default=600, gt=0, allow_inf_nan=False)
    """How much of the model's time a visitor may use in an hour."""
