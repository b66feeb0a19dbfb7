"""nginx in front of test servers, set up as docs/hosting.md describes."""

import re
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from tests.app.servers import free_port, wait_until

HOSTING = Path(__file__).parents[2] / "docs/hosting.md"


@contextmanager
def nginx_before(replicas, folder):
    """Runs nginx before two servers, and gives its address."""
    if not shutil.which("nginx"):
        pytest.skip("nginx is not installed")
    [site] = re.findall(r"```nginx\n(.*?)```", HOSTING.read_text("utf-8"), re.S)
    port = free_port()
    for documented, ours in zip((":7861;", ":7862;"), replicas, strict=True):
        site = site.replace(documented, f":{ours.port};")
    site = site.replace("listen 80;", f"listen 127.0.0.1:{port};")
    paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    settings = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {paths} {site} }}"
    (folder / "nginx.conf").write_text(settings)
    url = f"http://127.0.0.1:{port}"

    def up():
        with suppress(httpx.ConnectError):
            return httpx.get(f"{url}/health").is_success

    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(up)
            yield url
        finally:
            process.terminate()
