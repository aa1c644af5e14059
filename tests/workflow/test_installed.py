"""The package from a wheel and from git, in a path with a space; and the workflow as a Snakemake module."""

import site
import subprocess
import sys
import venv

import pandas as pd
import pytest
from support import ROOT, Workflow, needs

OFFLINE = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index"]


def new_environment(folder):
    """Without climrepro. It borrows the pinned dependencies, so that the test needs no network."""
    venv.create(folder, symlinks=True)
    next(folder.glob("lib/*/site-packages")).joinpath("pinned.pth").write_text(site.getsitepackages()[0])
    return folder / "bin/python"


@pytest.mark.parametrize("origin", ["wheel", pytest.param("git", marks=needs("git"))])
def test_init_check_and_run(tmp_path, origin):
    folder = tmp_path / "my work"
    python = new_environment(folder / "env")
    if origin == "wheel":
        subprocess.run([sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, ROOT], check=True)
        source = next(tmp_path.glob("*.whl"))
    else:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", f"--git-dir={tmp_path}/repo.git"]
        subprocess.run([*git, "init", "--quiet", "--bare"], check=True)
        for step in (["add", "--all"], ["commit", "--quiet", "--message=test"]):
            subprocess.run([*git, f"--work-tree={ROOT}", *step], check=True, cwd=ROOT)
        source = f"git+file://{tmp_path}/repo.git"
    subprocess.run([python, "-m", "pip", "install", *OFFLINE, "--ignore-installed", source], check=True)
    where = subprocess.check_output([python, "-c", "from climrepro.paths import WORKFLOW; print(WORKFLOW)"], text=True)
    assert where.startswith(str(folder))
    subprocess.run([folder / "env/bin/climrepro", "init"], cwd=folder, check=True)
    workflow = Workflow(folder, python=python).without_config()
    assert "exists already" in workflow.call("init", ok=False)
    assert "valid" in workflow.call("check")
    workflow.run("constraints" if origin == "wheel" else workflow.numbers("constraints"))
    assert len(workflow.table("constraints", "constraints")) == 22
    assert origin == "git" or "fig02_bri_cox_lip" in workflow.figures("constraints")


def test_as_a_module_of_another_workflow(tmp_path):
    (tmp_path / "table.csv").write_text(
        "year,a,b,c\n" + "".join(f"{y},{y % 3},{y % 2},{y % 5 / 3}\n" for y in range(1950, 2000))
    )
    (tmp_path / "Snakefile").write_text(
        """
from climrepro.paths import WORKFLOW

CLIMREPRO = {
    "results": "out",
    "datasets": {"E": {"files": "table.csv", "members": ["a", "b"]}, "O": {"files": "table.csv", "members": "c"}},
    "ranks": {"ensembles": "E", "observations": "O"},
}

rule mine:
    input: "out/ranks/tables/summary.csv"
    output: "copy.csv"
    shell: "cp {input} {output}"

module climrepro:
    snakefile: str(WORKFLOW / "Snakefile")
    config: CLIMREPRO

use rule * from climrepro as climrepro_*

"""
    )
    subprocess.run([sys.executable, "-m", "snakemake", "--cores", "2"], cwd=tmp_path, check=True)
    assert list(pd.read_csv(tmp_path / "copy.csv")["members"]) == [2]
    assert not (tmp_path / "out/ecs").exists()
    assert "table.csv" in (tmp_path / "out/config.yaml").read_text()
