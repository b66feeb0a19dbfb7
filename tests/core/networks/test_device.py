"""The choice of a device and of threads. The CPU stands in for each kind of GPU."""

import builtins
import io
import os
from types import SimpleNamespace

import pytest
import torch

from core.base.errors import InkfillError
from core.base.schema import FillRequest
from core.base.settings import Settings
from core.engine.engine import Engine
from core.engine.placement import MOVED
from core.networks import device
from core.networks.chat.torch_runtime import TorchChat
from core.networks.t5.runtime import choose_runtime
from core.networks.t5.torch_runtime import TorchRuntime

NO_KERNELS = RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore advice.")
FULL = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
ON_CPU = "onnxruntime int8 on cpu"


@pytest.fixture(autouse=True)
def forgetting():
    forget()
    yield
    forget()


def forget():
    device._proved.cache_clear()
    device.usable_cores.cache_clear()


def fill_up(*_, **__):
    raise FULL


@pytest.fixture
def machine(monkeypatch):
    """A computer with a current NVIDIA card and an Apple GPU, whose parts a test can change."""
    parts = SimpleNamespace(build="cuda", driver=True, listed=True, bf16=True, free=10**9, faults={}, error=0.0)
    to = torch.Tensor.to

    def move(tensor, *target, **options):
        if not target or target[0] not in ("cuda", "mps"):
            return to(tensor, *target, **options)
        if fault := parts.faults.get(target[1]) or parts.faults.get("all"):
            raise fault
        return to(tensor, target[1]) + parts.error * tensor.sign().to(target[1])

    monkeypatch.setattr(torch.Tensor, "to", move)
    monkeypatch.setattr(device, "_torch_build", lambda: parts.build)
    monkeypatch.setattr(device, "_has_nvidia_driver", lambda: parts.driver)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: parts.listed)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (parts.free, 10**9))
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Card")
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: including_emulation or parts.bf16)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    return parts


@pytest.mark.parametrize(
    ("parts", "asked", "precision", "runtime", "detail"),
    [
        ({}, "auto", "bfloat16", "torch bfloat16 on cuda", "Card passed"),
        ({"bf16": False}, "auto", "float16", "torch float32 on cuda", "Card passed"),
        ({"build": "rocm", "driver": False}, "auto", "bfloat16", "torch bfloat16 on cuda", "Card passed"),
        ({"faults": {"all": NO_KERNELS}}, "auto", "float32", ON_CPU, "no kernel image"),
        ({"faults": {"all": FULL}}, "auto", "float32", ON_CPU, "out of memory"),
        ({"error": 0.5}, "auto", "float32", ON_CPU, "result was wrong"),
        ({"listed": False}, "auto", "float32", ON_CPU, "that its driver supports"),
        ({"build": "cpu"}, "auto", "float32", ON_CPU, "for the CPU only"),
        ({"driver": False}, "auto", "float32", ON_CPU, "No NVIDIA driver"),
        ({}, "cpu", "float32", ON_CPU, "INKFILL_DEVICE is cpu"),
        ({}, "mps", "bfloat16", "torch bfloat16 on mps", "Apple's GPU passed"),
        ({"faults": {torch.bfloat16: TypeError("no")}}, "mps", "float16", "torch float32 on mps", "passed"),
    ],
)
def test_a_gpu_is_used_only_once_proved(machine, caplog, parts, asked, precision, runtime, detail):
    vars(machine).update(parts)
    proved = device.proved_device(Settings(device=asked))
    assert proved.precision == precision and detail in proved.detail
    assert choose_runtime(Settings(device=asked)).name == runtime
    unused_gpu = asked == "auto" and machine.driver and runtime == ON_CPU
    assert caplog.text.count(proved.detail) == unused_gpu


def test_a_device_that_was_asked_for_by_name_is_not_replaced(machine):
    machine.faults = {"all": NO_KERNELS}
    with pytest.raises(InkfillError, match="INKFILL_DEVICE is cuda.*no kernel image"):
        device.proved_device(Settings(device="cuda"))


def test_the_build_of_torch_is_read_without_importing_it():
    assert device._torch_build() == ("rocm" if torch.version.hip else "cuda" if torch.version.cuda else "cpu")


@pytest.mark.parametrize("when", ["loading", "the second window"])
def test_a_fill_goes_on_with_the_cpu_when_the_gpu_is_full(tiny, library, tmp_path, monkeypatch, caplog, when):
    engine = Engine(Settings(cache=tmp_path, device="auto", threads=1), library)
    engine._models.runtime = TorchRuntime("cpu", torch.float32)
    request = FillRequest(draft="The cat" + " [word]," * 6, model=tiny, candidates=1)
    steps = engine.stream(request)
    seen = [] if when == "loading" else [next(steps)]
    monkeypatch.setattr(torch, "from_numpy" if when == "loading" else "as_tensor", fill_up)
    seen += steps
    assert [step.done for step in seen] == [5, 6]
    assert seen[-1].result.versions["runtime"] == ON_CPU and MOVED in seen[-1].result.notes
    later = engine.fill(request)
    assert later.versions["runtime"] == ON_CPU and MOVED not in later.notes and caplog.text.count(MOVED) == 1


@pytest.fixture
def chat_on_gpu(machine, library, folders, tmp_path, monkeypatch):
    """An engine with that card, and a request for a tiny chat model, which believes that it is on the card."""
    monkeypatch.setattr("core.networks.chat.torch_runtime.torch_device", lambda _: torch.device("cpu"))
    request = FillRequest(draft="The cat [word], and then [word].", model=folders["lm"], candidates=1, seed=0)
    return Engine(Settings(cache=tmp_path, threads=1), library), request


@pytest.mark.parametrize(
    ("parts", "runtime"), [({}, "torch bfloat16"), ({"bf16": False}, "torch float16"), ({"free": 1_000}, ON_CPU)]
)
def test_a_chat_model_takes_the_proved_precision_or_alone_goes_to_the_cpu(chat_on_gpu, machine, caplog, parts, runtime):
    vars(machine).update(parts)
    engine, request = chat_on_gpu
    assert engine.fill(request).versions["runtime"].startswith(runtime)
    assert ("of the GPU's memory" in caplog.text) == (runtime == ON_CPU)
    assert engine._models.runtime.name.endswith("on cuda")


@pytest.mark.parametrize("when", ["__init__", "run", "reading ahead"])
def test_a_chat_model_goes_on_with_the_cpu_when_the_gpu_is_full(chat_on_gpu, monkeypatch, caplog, when):
    engine, request = chat_on_gpu
    monkeypatch.setattr(TorchChat, "__init__" if when == "__init__" else "run", fill_up)
    if when == "reading ahead":
        engine.read_ahead(request, 0)
    result = engine.fill(request)
    assert result.versions["runtime"] == ON_CPU and caplog.text.count(MOVED) == 1
    assert (MOVED in result.notes) == (when != "reading ahead")


def test_other_failures_are_not_taken_for_a_full_gpu():
    with pytest.raises(RuntimeError, match="no kernel"), device.watching_memory():
        raise NO_KERNELS


@pytest.mark.parametrize(
    ("quota", "of_space", "allowed", "expected"),
    [("max", "", 64, 32), ("200000", "", 64, 2), ("50000", "", 64, 1), ("max", "8", 64, 8), ("max", "many", 4, 4)],
)
def test_threads_follow_the_container(monkeypatch, quota, of_space, allowed, expected):
    def opened(path, *arguments, **options):
        return io.StringIO(f"{quota} 100000") if path == limit else real_open(path, *arguments, **options)

    limit, real_open, exists = "/sys/fs/cgroup/cpu.max", builtins.open, os.path.exists
    monkeypatch.setattr(builtins, "open", opened)
    monkeypatch.setattr(os.path, "exists", lambda path: path == limit or exists(path))
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(allowed), raising=False)
    monkeypatch.setattr("psutil.cpu_count", lambda logical: 32)
    monkeypatch.setenv("CPU_CORES", of_space)
    assert device.usable_cores() == expected
