"""Bad data, a faulty machine, killed runs and users' own files: the true cause is named, and nothing is lost."""

import os
import resource
import signal
import subprocess
import time
from contextlib import suppress

import numpy as np
import pytest
from support import Workflow, warm, write_cmip
from tiny import RANKS, cached, clean_run, members_read, overwrite, published, tiny_workflow

from climrepro.archive.find.listing import matches
from climrepro.core.errors import MachineError
from climrepro.pipeline import publishing

SILENT = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def test_a_bad_member_stops_every_run_and_the_others_stay_cached(tmp_path):
    workflow = tiny_workflow(tmp_path, "A", 4)
    workflow.run(RANKS)
    before, path = cached(workflow), next(tmp_path.glob("A/*r2i1*"))
    path.write_bytes(path.read_bytes()[:9000])
    for _ in range(2):
        assert f"member r2i1p1f1: {path}: cannot be read" in workflow.run(RANKS, ok=False)
    workflow.config["datasets"]["A"]["exclude"] = "r2i1p1f1"
    workflow.run(RANKS, "ingest")
    assert members_read(workflow, before) == []
    assert "r2i1p1f1,,excluded,by the config" in (workflow.results / "audit.csv").read_text()


def test_one_bad_model_of_many_is_excluded_and_odd_names_stay_text(tmp_path):
    workflow, rng = tiny_workflow(tmp_path, "A", 2), np.random.default_rng(2)
    for number, factor in ((1, 1), (2, 9)):
        write_cmip(tmp_path / "A", "tas", warm(rng, 480) * factor, 1955, model="Bad", member=f"r{number}i1p1f1")
    odd = "=a $b_{c}$ <i>/../x; 'y' %s"
    workflow.config["datasets"] |= {"All": workflow.config["datasets"].pop("A"), odd: {"files": "A/*_A_*.nc"}}
    workflow.config["ranks"]["ensembles"] = ["All", odd]
    assert "Excluded: All, Bad, member r2i1p1f1" in workflow.run("ranks")
    assert list(workflow.table("ranks", "summary")["ensemble"]) == ["A", f"'{odd}"]
    assert len(list(workflow.results.glob("ranks/data/ranks_*.nc"))) == 2
    assert "Bad" not in workflow.data("ranks", "ranks_A").attrs["audit"]


def test_damaged_cache_files_and_packs_are_rebuilt(tmp_path):
    workflow = tiny_workflow(tmp_path, "A")
    workflow.run(RANKS)
    right, before = published(workflow), cached(workflow)
    field = next(workflow.results.glob("cache/ranks-fields/*/A_*r3i1*.nc"))
    overwrite(field, bytes(4000), field.stat().st_size // 2)
    for pack in workflow.results.glob("cache/steps/ranks/[es]*.zip"):
        overwrite(pack, bytes(20), pack.stat().st_size // 2)
    next(workflow.results.glob("cache/steps/ranks/catalogue*.zip")).write_bytes(b"PK")
    assert "ranks/evaluate.A" in workflow.jobs(RANKS)
    assert members_read(workflow, before) == ["A r3"]
    assert published(workflow) == right


def test_a_failed_write_excludes_no_model(tmp_path):
    workflow = tiny_workflow(tmp_path, "AB", 2, (24, 36))
    workflow.config["datasets"]["All"] = {"files": "[AB]/tas*.nc"}
    workflow.config["ranks"]["ensembles"] = "All"

    def small_quota():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    command = workflow.command("run", RANKS, "--cores", 2)
    failed = subprocess.run(
        command, cwd=tmp_path, env=workflow.env, preexec_fn=small_quota, capture_output=True, text=True
    )
    assert failed.returncode
    assert "cannot be written: File too large. The data are not at fault" in failed.stderr
    assert "Excluded" not in failed.stderr
    workflow.run(RANKS)
    assert list(workflow.table("ranks", "summary")["ensemble"]) == ["A", "B"]


def test_an_unusable_results_folder_gets_a_message(tmp_path, monkeypatch):
    (tmp_path / "results").write_text("a file")
    assert "is in the way of the folder" in Workflow(tmp_path).run("ecs", ok=False)
    monkeypatch.setattr(os, "access", lambda *_: False)  # Root may write anywhere.
    with pytest.raises(MachineError, match="permission is denied"):
        publishing.require_writable(tmp_path / "new/results")


def test_a_users_file_in_the_way_is_refused_and_kept(tmp_path):
    workflow = tiny_workflow(tmp_path, "A")
    for name, target in (("index.html", "all"), ("config.yaml", RANKS), ("ranks/tables/summary.csv", RANKS)):
        path = workflow.results / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
        assert f"results/{name} is in the way" in workflow.run(target, ok=False)
        assert path.read_text() == "mine"
        path.unlink()
    data = "results/ranks/data/ranks_A.nc"
    workflow.run(RANKS, data)
    for path in (tmp_path / RANKS, tmp_path / data, workflow.results / "config.yaml"):
        ours = path.read_bytes()
        path.write_bytes(ours + b"# my remark")
        assert "it was changed since" in workflow.run(RANKS, data, ok=False)
        assert path.read_bytes() == ours + b"# my remark"
        path.write_bytes(ours)
    os.truncate(tmp_path / data, 100)
    workflow.run(data)
    assert workflow.data("ranks", "ranks_A")["members"] == 3
    # A glob that reaches into the results folder finds only the raw files.
    assert len(list(matches(f"{tmp_path}/**/*.nc"))) == 4


def start_and_stop(workflow, pattern, count):
    """Start a run, and suspend it with its jobs once that many files match."""
    command = workflow.command("run", RANKS, "--cores", 1)
    process = subprocess.Popen(command, cwd=workflow.folder, env=workflow.env, start_new_session=True, **SILENT)
    while process.poll() is None and len(list(workflow.results.glob(pattern))) < count:
        time.sleep(0.005)
    os.killpg(process.pid, signal.SIGSTOP)
    return process


def test_a_killed_run_is_finished_by_the_next(tmp_path):
    workflow = tiny_workflow(tmp_path, "A", 60, (24, 36))
    process = start_and_stop(workflow, "cache/ranks-fields/*/A_*.nc", 3)
    assert "Another run is using results" in workflow.run(RANKS, ok=False)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    before = cached(workflow)
    assert 3 <= len(before) < 60
    workflow.run(RANKS)
    assert before.items() <= cached(workflow).items()
    assert not list(workflow.results.rglob("*.partial"))
    assert clean_run(workflow, tmp_path / "clean", RANKS) == published(workflow)


def test_a_job_that_outlives_its_run_overwrites_nothing(tmp_path):
    workflow = tiny_workflow(tmp_path, "A", 3, (24, 36))
    process = start_and_stop(workflow, "logs/ranks/evaluate.*", 1)
    process.kill()
    process.wait()
    workflow.config["ranks"]["season"] = "JJA"
    workflow.run(RANKS, "results/ranks/data/ranks_A.nc")
    newer = published(workflow)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGCONT)
    time.sleep(3)
    assert workflow.jobs(RANKS, "results/ranks/data/ranks_A.nc") == []
    assert published(workflow) == newer
    assert workflow.data("ranks", "ranks_A").attrs["season"] == "JJA"


def test_a_run_fails_when_every_model_turns_out_bad(tmp_path, rng):
    for model in "MN":
        write_cmip(tmp_path / "models", "clt", warm(rng, 252), 1980, model=model)
    workflow = Workflow(tmp_path, {"datasets": {"D": {"files": "models/*.nc"}}, "constraints": {"ensembles": "D"}})
    assert "constraints has nothing to work on" in workflow.run(workflow.numbers("constraints"), ok=False)
    write_cmip(tmp_path / "models", "clt", warm(rng, 252, 18, 6) / 5, 1980, model="M")
    workflow.run("results/constraints/tables/models.csv", "ingest")
    assert workflow.table("constraints", "models").dropna(subset="VOL")["model"].tolist() == ["M"]
    assert ",N,r1i1p1f1,clt,excluded," in (workflow.results / "audit.csv").read_text()
