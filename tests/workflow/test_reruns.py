"""Never stale, never wasteful: exactly which jobs run after each kind of change."""

import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
import xarray as xr
from support import ROOT, Workflow, warm, write_cmip, write_raw

RANKS, COMPOUND = (f"results/cache/manifests/{analysis}/summary.json" for analysis in ("ranks", "compound"))
REEVALUATE = ["ranks_evaluate", "ranks_summary"]


def write_member(folder, name, number, seed=0):
    rng = np.random.default_rng([number, seed])
    paths = [write_cmip(folder / name, "tas", warm(rng, 480), 1955, member=f"r{number}i1p1f1")]
    if name == "B":
        paths.append(write_cmip(folder / name, "pr", warm(rng, 480) * 1e-7, 1955, member=f"r{number}i1p1f1"))
    return paths


def cached(workflow):
    return {path: path.stat().st_mtime_ns for path in workflow.results.glob("cache/[AB]/*/*.nc")}


def members_read(workflow, before):
    return sorted(
        path.name.split("_")[-1].split(".")[0] for path, time in cached(workflow).items() if before.get(path) != time
    )


def assert_same_numbers(one, other):
    files = [sorted(path.relative_to(run.results) for path in run.results.glob("*/data/*.nc")) for run in (one, other)]
    assert files[0] == files[1] != []
    for name in files[0]:
        xr.testing.assert_equal(*(xr.load_dataset(run.results / name, decode_times=False) for run in (one, other)))


@pytest.fixture(scope="module")
def workflow(tmp_path_factory):
    """Runs a copy of the project, so that its code can be edited. Each test starts where the last one ended."""
    folder = tmp_path_factory.mktemp("reruns")
    for name in ("src", "scripts", "workflow", "config", "profiles"):
        shutil.copytree(ROOT / name, folder / "project" / name)
    shutil.copy(ROOT / "Snakefile", folder / "project")
    for name in "AB":
        for number in (1, 2, 3):
            write_member(folder, name, number)
    write_raw(folder / "observed.nc", "tas", warm(np.random.default_rng(9), 480) - 280, 1955)
    config = {
        "datasets": {
            name: {"files": f"{folder}/{files}"}
            for name, files in (("A", "A/*.nc"), ("B", "B/*.nc"), ("O", "observed.nc"))
        },
        "ranks": {"ensembles": ["A", "B"], "observations": "O"},
        "compound": {"ensembles": ["B"], "historical": [1960, 1990]},
        "figures": {"dpi": 30},
    }
    workflow = Workflow(folder, config, env={"PYTHONPATH": str(folder / "project/src")})
    workflow.run(RANKS, COMPOUND)
    return workflow


def test_a_member_added_replaced_by_an_older_file_and_removed(workflow):
    expected = ["catalogue", *REEVALUATE, "read"]
    before = cached(workflow)
    (path,) = write_member(workflow.folder, "A", 4)
    assert workflow.jobs(RANKS, COMPOUND) == expected
    assert members_read(workflow, before) == ["r4i1p1f1"]
    assert list(workflow.table("ranks", "summary")["members"]) == [4, 3]

    before, old = cached(workflow), workflow.data("ranks", "ranks_A")["members"]
    (replaced,) = write_member(workflow.folder, "A", 2, seed=1)
    os.utime(replaced, (1e9, 1e9))
    assert workflow.jobs(RANKS, COMPOUND) == expected
    assert members_read(workflow, before) == ["r2i1p1f1"]
    assert len(cached(workflow)) == len(before)
    assert (workflow.data("ranks", "ranks_A")["members"] != old).any("year").values.tolist() == [
        False,
        True,
        False,
        False,
    ]

    before = cached(workflow)
    path.unlink()
    assert workflow.jobs(RANKS, COMPOUND) == expected
    assert members_read(workflow, before) == []
    assert list(workflow.table("ranks", "summary")["members"]) == [3, 3]


def test_new_observations_and_thresholds_read_no_model_file(workflow):
    before = cached(workflow)
    write_raw(workflow.folder / "observed.nc", "tas", warm(np.random.default_rng(10), 468) - 280, 1955)
    assert workflow.jobs(RANKS, COMPOUND) == ["catalogue", "ranks_evaluate", *REEVALUATE, "read"]
    workflow.config["ranks"]["central_threshold"] = 70
    drivers = [
        {"variable": v, "period": "warm season", "tail": t, "percentile": p}
        for v, t, p in (("tas", "high", 70), ("pr", "low", 30))
    ]
    workflow.config["compound"]["events"] = {"hot_dry": {"drivers": drivers}}
    assert workflow.jobs(RANKS, COMPOUND) == [
        "catalogue",
        "compound_events",
        "compound_summary",
        "ranks_evaluate",
        *REEVALUATE,
    ]
    assert cached(workflow) == before
    assert workflow.data("compound", "hot_dry_B")["frequency"].mean() == pytest.approx(0.09, abs=0.02)


def test_code_edits_rerun_the_rules_that_import_them(workflow):
    module = workflow.folder / "project/src/climrepro/ranks/verdicts.py"
    module.write_text(module.read_text().replace('"""A verdict', '# A comment.\n"""Our verdict'))
    assert workflow.jobs(RANKS, COMPOUND) == []
    module.write_text(module.read_text().replace('"too few members to test"', '"untested"'))
    assert workflow.jobs(RANKS, COMPOUND) == ["ranks_evaluate", *REEVALUATE]
    assert set(workflow.table("ranks", "summary")["verdict"]) == {"untested"}


def test_a_lost_cache_file_is_rebuilt(workflow):
    before = cached(workflow)
    next(workflow.results.glob("cache/A/*/*r1i1*.nc")).unlink()
    assert workflow.jobs(RANKS, COMPOUND, "ingest") == ["audit", *REEVALUATE, "read"]
    assert members_read(workflow, before) == ["r1i1p1f1"]


def test_settings_are_noticed_even_without_snakemakes_records(workflow):
    before = cached(workflow)
    shutil.rmtree(workflow.folder / ".snakemake")
    workflow.config["ranks"]["central_threshold"] = 75
    workflow.run(RANKS)
    assert set(workflow.table("ranks", "adequate_area").query("case == 'whole'")["central_threshold"]) == {75}
    assert cached(workflow) == before
    workflow.run(COMPOUND)


def test_after_all_that_a_clean_run_on_one_core_gives_the_same_numbers(workflow, tmp_path):
    clean = Workflow(tmp_path, workflow.config, env=workflow.env)
    clean.run(RANKS, COMPOUND, cores=1)
    assert_same_numbers(workflow, clean)


def test_a_figure_setting_redraws_only_and_a_dropped_ensemble_leaves_nothing_behind(workflow):
    workflow.run("compound", "ranks")
    assert "fig04_series_and_ranks" in workflow.figures("ranks")
    workflow.config["figures"]["font_size"] = 7
    assert workflow.jobs("compound") == ["draw"]
    (workflow.results / "ranks/figures/mine.txt").write_text("a file of the user's")
    workflow.config["ranks"]["ensembles"] = ["B"]
    assert workflow.jobs("ranks") == ["catalogue", "draw", "ranks_summary"]
    assert "fig04_series_and_ranks" not in workflow.figures("ranks")
    assert not (workflow.results / "ranks/data/ranks_A.nc").exists()
    assert (workflow.results / "ranks/figures/mine.txt").exists()


def test_redraw_needs_neither_the_archive_nor_the_cache(workflow):
    figures = workflow.figures("compound")
    for folder in ("A", "B", "results/cache", "results/compound/figures", "results/ranks"):
        shutil.rmtree(workflow.folder / folder)
    assert workflow.jobs("redraw") == ["redraw"]
    assert workflow.figures("compound") == figures != []


def small_ensemble(folder, members, shape=(4, 6)):
    rng = np.random.default_rng(1)
    paths = [
        write_cmip(folder / "A", "tas", warm(rng, 480, *shape), 1955, member=f"r{n + 1}i1p1f1") for n in range(members)
    ]
    write_raw(folder / "observed.nc", "tas", warm(rng, 480, *shape) - 280, 1955)
    datasets = {"A": {"files": f"{folder}/A/*.nc"}, "O": {"files": f"{folder}/observed.nc"}}
    return Workflow(folder, {"datasets": datasets, "ranks": {"ensembles": "A", "observations": "O"}}), paths


def test_a_bad_member_stops_the_run_and_the_others_stay_cached(tmp_path):
    workflow, paths = small_ensemble(tmp_path, 4)
    paths[1].write_bytes(paths[1].read_bytes()[:9000])
    output = workflow.run(RANKS, ok=False)
    assert f"member r2i1p1f1: {paths[1]}: cannot be read" in output
    before = cached(workflow)
    assert len(before) == 3
    workflow.config["datasets"]["A"]["exclude"] = "r2i1p1f1"
    workflow.run(RANKS, "ingest")
    assert cached(workflow) == before
    assert "r2i1p1f1,,excluded,by the config" in (workflow.results / "audit.csv").read_text()


def test_a_killed_run_is_finished_by_the_next(tmp_path):
    workflow, _ = small_ensemble(tmp_path, 60, (24, 36))
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(
        workflow.command("run", RANKS, "--cores", 1), cwd=tmp_path, start_new_session=True, **silent
    )
    while process.poll() is None and len(list(workflow.results.glob("cache/A/*/*.nc"))) < 3:
        time.sleep(0.005)
    os.killpg(process.pid, signal.SIGSTOP)
    assert "Another run is using results" in workflow.run(RANKS, ok=False)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    before = cached(workflow)
    assert 3 <= len(before) < 60
    workflow.run(RANKS)
    assert before.items() <= cached(workflow).items()
    assert not list(workflow.results.rglob("*.partial"))
    (tmp_path / "clean").mkdir()
    clean = Workflow(tmp_path / "clean", workflow.config)
    clean.run(RANKS)
    assert_same_numbers(workflow, clean)


def test_one_bad_model_of_many_is_excluded_and_odd_names_stay_text(tmp_path):
    workflow, _ = small_ensemble(tmp_path, 2)
    rng = np.random.default_rng(2)
    for number in (1, 2):
        write_cmip(
            tmp_path / "A",
            "tas",
            warm(rng, 480) * (1 if number == 1 else 9),
            1955,
            model="Bad",
            member=f"r{number}i1p1f1",
        )
    odd = "=a $b_{c}$ <i>/../x; 'y'"
    workflow.config["datasets"][odd] = {"files": "A/*_M_*.nc"}
    workflow.config["ranks"]["ensembles"] = ["A", odd]
    assert "Excluded: A, Bad, member r2i1p1f1" in workflow.run(RANKS)
    assert list(workflow.table("ranks", "summary")["ensemble"]) == ["M", f"'{odd}"]
    assert len(list(workflow.results.glob("ranks/data/ranks_*.nc"))) == 2
