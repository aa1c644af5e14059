"""After any history, exit status 0 means that what was asked for equals a clean run's.

CLIMREPRO_HISTORIES=30 runs that many longer sequences, from a new seed, and with whole analyses among the targets.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import HealthCheck, Phase, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule
from tiny import (
    COMPOUND,
    RANKS,
    cached,
    clean_run,
    overwrite,
    published,
    tiny_workflow,
    write_member,
    write_observations,
)  # fmt: skip

SEQUENCES = int(os.environ.get("CLIMREPRO_HISTORIES", 0))
TARGETS = [RANKS, COMPOUND, "results/ranks/data/ranks_B.nc", "ingest"]
TARGETS += ["ranks", "results/ranks/figures/fig03_series_and_ranks.png"] if SEQUENCES else []
CHANGES = (
    *("replace_member", "add_or_remove_member", "new_observations", "threshold", "season", "rename_dataset"),
    *("back_up", "restore", "restore_without_times", "move", "forget_records"),
    *("damage_field", "damage_pack", "delete_result", "fail", "kill"),
)


class History(RuleBasedStateMachine):
    """Each change is a method, and takes a number from which it chooses what to change."""

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.workflow = tiny_workflow(self.root, members=2)
        self.workflow.folder = self.root / "work"
        self.workflow.folder.mkdir()
        self.workflow.results = self.workflow.folder / "results"
        self.clean, self.raw_version, self.steps = {}, 0, random.SystemRandom().randrange(10**9) if SEQUENCES else 0
        # The cache files that no change has given cause to write again, and those that may be out of date or damaged.
        self.settled, self.doubtful = {}, set()

    def teardown(self):
        shutil.rmtree(self.root, ignore_errors=True)

    @rule(seed=st.integers(0, 2**32))
    def change_and_run(self, seed):
        # Hypothesis begins with its simplest example, which would repeat one change, and each step takes seconds.
        self.steps += 1
        choice = random.Random(f"{seed} {self.steps}")
        changes, target_path = (
            [(change, choice.randrange(1000)) for change in choice.sample(CHANGES, 3)],
            choice.choice(TARGETS),
        )
        note(f"{changes}, then {target_path}")
        if not self.workflow.results.exists():
            self.workflow.run(RANKS)
            self.settled = cached(self.workflow)
        for change, number in changes:
            getattr(self, change)(number)
        self.workflow.run(target_path)
        state = json.dumps([self.raw_version, self.workflow.config, target_path])
        if state not in self.clean:
            self.clean[state] = clean_run(self.workflow, self.root / f"clean{len(self.clean)}", target_path)
        found, expected = published(self.workflow), self.clean[state]
        assert [name for name in expected if found.get(name) != expected[name]] == []
        if target_path == "ranks":
            assert {name for name in found if name.startswith("ranks/")} <= set(expected)
        now = cached(self.workflow)
        assert self.settled.items() <= now.items()
        self.settled = {path: time for path, time in now.items() if (path, time) not in self.doubtful}

    def doubt(self, start):
        self.doubtful |= {(path, time) for path, time in cached(self.workflow).items() if path.name.startswith(start)}
        self.settled = {path: time for path, time in self.settled.items() if not path.name.startswith(start)}

    def unsettle(self, ensemble, number):
        self.raw_version += 1
        self.doubt(f"{ensemble}_historical_r{number}i")

    def replace_member(self, number):
        """By other values of the same size and time stamp."""
        ensemble, member = "AB"[number % 2], 1 + number // 2 % 2
        times = {path: path.stat().st_mtime_ns for path in self.root.glob(f"{ensemble}/*")}
        for path in write_member(self.root, ensemble, member, seed=number + 1):
            os.utime(path, ns=(times[path], times[path]))
        self.unsettle(ensemble, member)

    def add_or_remove_member(self, number):
        ensemble = "AB"[number % 2]
        if paths := list(self.root.glob(f"{ensemble}/*r3i1*")):
            for path in paths:
                path.unlink()
        else:
            write_member(self.root, ensemble, 3)
        self.unsettle(ensemble, 3)

    def new_observations(self, number):
        write_observations(self.root, number + 1)
        self.raw_version += 1

    def threshold(self, number):
        self.workflow.config["ranks"]["outside_threshold"] = (10, 70)[number % 2]
        self.workflow.config["compound"]["precisions"] = [(10, 30)[number % 2]]

    def season(self, number):
        self.workflow.config["ranks"]["season"] = ("JJA", "annual")[number % 2]

    def rename_dataset(self, _):
        datasets, ensembles = self.workflow.config["datasets"], self.workflow.config["ranks"]["ensembles"]
        old, ensembles[0] = ensembles[0], "A" if ensembles[0] != "A" else "Renamed"
        datasets[ensembles[0]] = datasets.pop(old)

    def back_up(self, _):
        shutil.rmtree(self.root / "backup", ignore_errors=True)
        shutil.copytree(self.workflow.results, self.root / "backup")

    def restore(self, number, copy=shutil.copy2):
        """Over what is there, or in its place."""
        if not (self.root / "backup").exists():
            self.back_up(number)
        if number % 2:
            shutil.rmtree(self.workflow.results)
        shutil.copytree(self.root / "backup", self.workflow.results, copy_function=copy, dirs_exist_ok=True)
        self.doubt("")

    def restore_without_times(self, number):
        self.restore(number, shutil.copyfile)

    def move(self, _):
        """Between two working folders, each with its own records."""
        folder = self.root / ("other" if self.workflow.folder.name == "work" else "work")
        folder.mkdir(exist_ok=True)
        self.workflow.folder, self.workflow.results = folder, self.workflow.results.rename(folder / "results")

    def forget_records(self, _):
        shutil.rmtree(self.workflow.folder / ".snakemake", ignore_errors=True)

    def some_file(self, pattern, number):
        paths = sorted(path for path in self.workflow.results.glob(pattern) if path.is_file())
        return [paths[number % len(paths)]] if paths else []

    def damage(self, pattern, number):
        for path in self.some_file(pattern, number):
            self.doubt(path.name)
            if number % 3:
                overwrite(path, bytes(200), path.stat().st_size * 2 // 3)
            else:
                os.truncate(path, path.stat().st_size // 2)
            self.doubt(path.name)

    def damage_field(self, number):
        self.damage("cache/*-fields/*/*.nc", number)

    def damage_pack(self, number):
        self.damage("cache/steps/*/*.zip", number)

    def delete_result(self, number):
        for path in self.some_file("ranks/*/*", number):
            path.unlink()

    def fail(self, number):
        """A member is cut short, the run fails twice, and the member comes back."""
        path = next(self.root.glob("B/tas*r1i1*"))
        content = path.read_bytes()
        path.write_bytes(content[:9000])
        for _ in range(2):
            self.workflow.run(TARGETS[number % len(TARGETS)], ok=False)
        path.write_bytes(content)
        self.unsettle("B", 1)

    def kill(self, number):
        command = self.workflow.command("run", TARGETS[number % len(TARGETS)], "--cores", 2)
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True}
        process = subprocess.Popen(command, cwd=self.workflow.folder, env=self.workflow.env, **options)
        with suppress(subprocess.TimeoutExpired):
            process.wait(1 + number % 100 / 20)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


TestHistories = History.TestCase
TestHistories.settings = settings(
    max_examples=SEQUENCES or 1,
    stateful_step_count=4,
    derandomize=not SEQUENCES,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
