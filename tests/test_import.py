"""What starting Inkfill does to the program around it."""

import os
import subprocess
import sys

import pytest

from inkfill import Engine


@pytest.fixture
def python(pytestconfig, tmp_path):
    def run(code, **variables):
        environment = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath)} | variables
        environment = {name: value for name, value in environment.items() if value}
        return subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


@pytest.mark.parametrize("own", ["core.py", "core/__init__.py", "assets.py", "core/mine.py"])
def test_a_clash_of_package_names_is_explained(python, tmp_path, own):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).touch()
    said = python("import warnings; warnings.simplefilter('error'); import inkfill").stderr.splitlines()[-1]
    assert "hides" in said and str(tmp_path) in said and "Rename yours" in said


def test_a_program_s_own_app_and_folder_of_images_are_no_clash(python, tmp_path):
    (tmp_path / "app.py").touch()
    (tmp_path / "assets").mkdir()
    run = python("import inkfill; inkfill.Engine()")
    assert (run.returncode, run.stderr) == (0, "")


@pytest.mark.skipif(sys.platform != "linux", reason="it counts the threads of OpenBLAS")
def test_the_command_keeps_every_pool_of_threads_to_the_allowed_cores(python):
    code = (
        "import numpy, threadpoolctl; from app.cli.main import main; main(['fill', '--help']); import scipy.linalg\n"
        "print({pool['num_threads'] for pool in threadpoolctl.threadpool_info()})"
    )
    unset = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "INKFILL_THREADS"], "")
    assert python(code, CPU_CORES="1", **unset).stdout.endswith("{1}\n")


def test_a_second_fill_on_a_cpu_needs_none_of_the_slow_imports(python):
    Engine().load()
    code = (
        "import sys; from app.cli.main import main\n"
        "assert main(['fill', 'The room was [word].', '--attribute', 'sentiment:negative']) == 0\n"
        "assert not (slow := {'torch', 'transformers', 'gradio', 'alembic', 'onnx', 'scipy'} & set(sys.modules)), slow"
    )
    run = python(code, INKFILL_DEVICE="cpu")
    assert run.returncode == 0, run.stderr
