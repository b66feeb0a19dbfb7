"""A checkpoint that runs in transformers, and the device to put it on."""

from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from tokenizers import Tokenizer
from transformers.utils import logging

from core.base.errors import InkfillError
from core.base.settings import Settings
from core.networks.device import choose_device, usable_cores
from core.networks.hub import ModelFiles


class Pretrained(ModelFiles):
    def tokenizer(self) -> Tokenizer:
        try:
            return Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        except Exception as error:  # tokenizers raises no narrower class
            raise InkfillError(f"The tokenizer of {self.name} is damaged: {error}") from None

    def model(self, kind: Any, expected_type: str, dtype: torch.dtype = torch.float32) -> Any:
        """Frozen, and without dropout. `kind` is a model class of transformers."""
        if self.config["model_type"] != expected_type:
            raise InkfillError(f"{self.name} is not a {expected_type} model.")
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()  # it would list the weights of heads that are not used
        logging.disable_progress_bar()
        try:
            model, report = kind.from_pretrained(
                self.folder, use_safetensors=True, dtype=dtype, output_loading_info=True
            )
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise InkfillError(f"The files of {self.name} are damaged: {reason}") from None
        finally:
            logging.set_verbosity(verbosity)
        if missing := report["missing_keys"]:
            raise InkfillError(f"{self.name} cannot fill blanks: it has no weight {min(missing)}.")
        return model.eval().requires_grad_(False)


def torch_device(settings: Settings) -> torch.device:
    """The chosen device. On a CPU, torch keeps to the settings' threads, or else to the cores that it may use."""
    if (device := choose_device(settings)) == "cpu":
        torch.set_num_threads(settings.threads or min(torch.get_num_threads(), usable_cores()))
    return torch.device(device)


def runtime_name(device: torch.device) -> str:
    return f"torch float32 on {device.type}"


def centred(embeddings: torch.Tensor) -> np.ndarray:
    """These models' embeddings all lean one way, which would make every word look near every other."""
    return (embeddings - embeddings.mean(0)).cpu().numpy()
