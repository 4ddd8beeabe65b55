"""The installed package, away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """pip builds the wheel and unpacks it; the dependencies come from this environment."""
    target = tmp_path_factory.mktemp("installed")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", target, ROOT], check=True)
    return target


@pytest.mark.slow
def test_the_wheel_holds_every_template_and_static_file(installed):
    wanted = [*ROOT.glob("templates/**/*.html"), *ROOT.glob("guestgraph_apaleo/static/**/*.*")]
    package = installed / "guestgraph_apaleo"
    places = [str(path.relative_to(ROOT)).removeprefix("guestgraph_apaleo/") for path in wanted]

    assert places
    assert [place for place in places if not (package / place).exists()] == []


@pytest.mark.slow
def test_the_demo_runs_from_the_installed_command_whatever_is_configured(installed, tmp_path):
    done = subprocess.run(
        [installed / "bin" / "guestgraph-apaleo", "demo", "--sync-only"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(installed), "DATABASE_URL": "nonsense"},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    assert "stays belong to #1 Anna Lindauer (4) and #2 Jonas Lindauer (1)." in done.stdout
    assert "what has changed: 0 records." in done.stdout
    assert list(tmp_path.iterdir()) == []
