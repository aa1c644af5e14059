"""Labels stay as they were typed, and a config cannot expand without bound."""

import pytest
import yaml
from snakemake.cli import parse_config
from snakemake.settings.types import ConfigSettings
from support import ROOT

from climrepro.cli import main
from climrepro.config import load_config, read_config
from climrepro.core.errors import ConfigError
from climrepro.core.yaml_files import read_yaml
from climrepro.ecs.evidence import load_evidence
from climrepro.pipeline.run import Run

LABELS = ["001", "010", "8", "no", "true", "Off", "1e3", "1.0e+3", "1.10", "1.1", "2020-01-01", "1_000", "0x1F", "1:30"]
CONFIG = f"""
seed: 7
datasets:
  1.10: {{files: a.csv, exclude: [{", ".join(LABELS)}], pool_variants: yes}}
  1.1: {{files: b.csv, members: 101}}
  no: {{files: c.csv, models: [007]}}
ranks: {{ensembles: 1.10, observations: [no], years: [0100, 2000]}}
ecs: {{changes: {{process.cloud: {{mean: 0.270}}}}}}
"""
NESTED = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 10)
)


def saved(tmp_path, content, name="config.yaml"):
    (tmp_path / name).write_text(content)
    return tmp_path / name


@pytest.fixture
def run_config(monkeypatch):
    """The config of a run, from the values that Snakemake itself parses."""
    monkeypatch.setattr("os.environ", {})

    def loaded(paths, *overrides, section=None):
        values = ConfigSettings(config=parse_config(overrides), configfiles=paths).overwrite_config
        return Run(values[section] if section else values, True, "", paths).config

    return loaded


def test_labels_stay_as_typed_by_every_way_in(tmp_path, run_config):
    path = saved(tmp_path, CONFIG)
    parent = saved(tmp_path, "mine: 1\nclimrepro:" + CONFIG.replace("\n", "\n  "), "parent.yaml")
    direct = load_config(read_config([path]))
    assert {name: (d.files, d.exclude, d.members, d.models) for name, d in direct.datasets.items()} == {
        "1.10": (["a.csv"], LABELS, [], []),
        "1.1": (["b.csv"], [], ["101"], []),
        "no": (["c.csv"], [], [], ["007"]),
    }
    assert (direct.seed, direct.ranks.years, direct.datasets["1.10"].pool_variants) == (7, (100, 2000), True)
    assert direct.ecs.changes == {"process.cloud": {"mean": 0.27}}
    assert run_config([path]) == run_config([parent], section="climrepro") == direct
    assert run_config([saved(tmp_path, yaml.safe_dump(direct.as_used()), "used.yaml")]) == direct


def test_later_files_and_the_command_line_override(tmp_path, run_config):
    later = saved(tmp_path, "datasets: {no: {models: [07, 011]}}", "later.yaml")
    config = run_config([saved(tmp_path, CONFIG), later], "seed=9", "datasets={no: {exclude: [002]}}")
    assert (config.seed, config.datasets["no"].models, config.datasets["no"].exclude) == (9, ["07", "011"], ["002"])
    assert config.datasets["1.10"].exclude == LABELS


def test_our_own_files_read_as_pyyaml_reads_them():
    paths = list((ROOT / "src").rglob("*.yaml"))
    assert paths
    for path in paths:
        assert read_yaml(path) == yaml.safe_load(path.read_text()), path


@pytest.mark.parametrize(
    "content",
    [
        NESTED,
        "a0: &a0 {x: 1}\n" + "".join(f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 40)),
        "a: &a [*a]",
        "a: " + "[" * 100,
        "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 100)),
        f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 200}]",
    ],
    ids=["lists", "merges", "endless", "deep", "deep by aliases", "long"],
)
def test_what_expands_past_the_limit_is_refused(tmp_path, capsys, content):
    path = saved(tmp_path, content)
    assert main(["run", "--configfile", str(path)]) == 1
    assert "limit of 100,000 values" in capsys.readouterr().err
    with pytest.raises(ConfigError, match=r"config\.yaml, line \d+.*limit"):
        load_evidence(str(path))


def test_ordinary_aliases_work(tmp_path):
    path = saved(tmp_path, "datasets:\n  A: &a {files: a.csv, exclude: [010]}\n  B: {<<: *a, files: b.csv}")
    assert read_config([path])["datasets"]["B"] == {"files": "b.csv", "exclude": ["010"]}
