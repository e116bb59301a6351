"""An installed fillgen needs nothing from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from fillgen.catalog import Catalog

CHECKOUT = Path(__file__).parents[1]


def from_wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "-o", folder, CHECKOUT], check=True)
    return next(folder.glob("*.whl"))


def from_git(folder):
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).splitlines():
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Snapshot"]):
        subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=", *words], cwd=folder, check=True)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_every_target_renders_once_installed(source, tmp_path, cli):
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation", "--target"]
    subprocess.run([*install, site, source(tmp_path / "source")], check=True)
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {"bin", "fillgen"}

    # -S keeps the checkout's editable install out, while the dependencies stay in reach.
    environment = {"PYTHONPATH": f"{site}:{sysconfig.get_path('purelib')}"}

    def installed(*words):
        command = [sys.executable, "-S", site / "bin" / "fillgen", *words]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert str(site / "fillgen" / "templates") in installed("list", "--json")
    for target in Catalog().target_names:
        assert installed("render", "--target", target) == cli("render", "--target", target).stdout
