"""Mock archives with the names and layouts of the papers' inputs."""

import numpy as np
from support import centres, write_raw

from climrepro import published

# Folder, model, members, first and last year.
MMLEA = (
    ("canesm2_lens", "CanESM2", 50, 1950, 2100),
    ("cesm_lens", "CESM1-CAM5", 40, 1920, 2100),
    ("csiro_mk36_lens", "CSIRO-Mk3-6-0", 30, 1850, 2100),
    ("ec_earth_lens", "EC-EARTH", 16, 1860, 2100),
    ("gfdl_cm3_lens", "GFDL-CM3", 20, 1920, 2100),
    ("gfdl_esm2m_lens", "GFDL-ESM2M", 30, 1950, 2100),
    ("mpi_lens", "MPI-ESM", 100, 1850, 2099),
)
CMIP6_ENSEMBLES = {
    "CanESM5": [f"r{r}i1p{p}f1" for r in range(1, 26) for p in (1, 2)],
    "IPSL-CM6A-LR": [f"r{r}i1p1f1" for r in range(1, 33)],
    "MIROC6": [f"r{r}i1p1f1" for r in range(1, 51)],
}
PREDICTOR_VARIABLES = ("tas", "ts", "pr", "clt", "cl", "hur", "hus", "ta", "va", "wap", "tos", "rsdt", "rsut", "rsutcs")
GREGORY_VARIABLES = ("tas", "rsdt", "rsut", "rlut")
TABLES = {"tos": "Omon", "mrso": "Lmon"}
TYPICAL = {"tas": 288, "pr": 3e-5, "mrso": 500, "sfcWind": 5, "psl": 101_000, "rsdt": 340, "rsut": 100, "rlut": 240}


def cmip_path(root, era, variable, model, experiment, member, first, last):
    table = TABLES.get(variable, "Amon")
    if era == "CMIP6":
        tree = f"cmip6/CMIP/INSTITUTE/{model}/{experiment}/{member}/{table}/{variable}/gn/v20190101"
        return root / tree / f"{variable}_{table}_{model}_{experiment}_{member}_gn_{first:04d}01-{last:04d}12.nc"
    experiment = experiment.replace("abrupt-", "abrupt")
    tree = f"cmip5/output1/INSTITUTE/{model}/{experiment}/mon/atmos/{table}/{member}/v20120101/{variable}"
    return root / tree / f"{variable}_{table}_{model}_{experiment}_{member}_{first:04d}01-{last:04d}12.nc"


def files(root, thinned):
    """Each file's path, variable, experiment, years and time step."""
    for folder, model, size, first, last in MMLEA:
        for member in (1, 2, 3, 36) if thinned and size == 40 else range(1, (2 if thinned else size) + 1):
            monthly = ["tas", "pr", *["mrso"] * (size == 100)]
            daily = ["pr", "sfcWind", "psl"] * (size == 40)
            for variable, step in [(v, "month") for v in monthly] + [(v, "day") for v in daily]:
                start = 1850 if (size, member) == (40, 1) else first
                years = (1950, 1980) if thinned and step == "day" else (start, last)
                table, dates = (
                    ("day", "{}0101-{}1231") if step == "day" else (TABLES.get(variable, "Amon"), "{}01-{}12")
                )
                name = f"{variable}_{table}_{model}_historical_rcp85_r{member}i1p1_{dates.format(*years)}.nc"
                yield root / "mmlea" / folder / table / variable / name, variable, "historical", years, step
    for member in range(1, 3 if thinned else 31):
        yield (
            root / f"ipsl_cm5a/tas_Amon_IPSL-CM5A-LR_historical_rcp85_r{member}i1p1_194101-210012.nc",
            "tas",
            "historical",
            (1941, 2100),
            "month",
        )
    runs = [
        ("CMIP6", "tas", model, "historical", member, 1850, 2014)
        for model, labels in CMIP6_ENSEMBLES.items()
        for member in labels[: 2 if thinned else None]
    ]
    runs += [
        ("CMIP6", "tas", "MIROC6", "ssp585", member, 2015, 2100)
        for member in CMIP6_ENSEMBLES["MIROC6"][: 2 if thinned else None]
    ]
    rows = list(published.control_years().values())
    for row in rows[:4] + rows[32:36] if thinned else rows:
        era, model = row["ensemble"], row["model"]
        for run, experiment in (("abrupt", "abrupt-4xCO2"), ("control", "piControl")):
            runs += [
                (era, v, model, experiment, row[f"{run}_member"], int(row[f"{run}_start"]), int(row[f"{run}_end"]))
                for v in GREGORY_VARIABLES
            ]
        for variable in ["pr"] if thinned else PREDICTOR_VARIABLES:
            runs.append(
                (era, variable, model, "historical", row["abrupt_member"], 1850, 2005 if era == "CMIP5" else 2014)
            )
    for run in dict.fromkeys(runs):
        yield cmip_path(root, *run), run[1], run[3], run[5:], "month"


def thinned_archive(root, rng):
    for path, variable, experiment, (first, last), step in files(root, thinned=True):
        steps = (last - first + 1) * (12 if step == "month" else 365)
        years = (np.arange(steps) / 12)[:, None, None]
        values = TYPICAL[variable] * (
            1 + (0.001 if TYPICAL[variable] > 50 else 0.1) * rng.standard_normal((steps, 4, 6))
        )
        if experiment == "abrupt-4xCO2":
            values += {"tas": 6 - 5 * np.exp(-years / 40), "rlut": -6 * np.exp(-years / 40)}.get(variable, 0)
        elif variable == "tas" and experiment != "piControl":
            values += 3e-4 * np.maximum(first + years - 1950, 0) ** 2
        write_raw(path, variable, values, first, step=step)
    write_observations(root, rng)


def write_observations(root, rng):
    lat, lon = centres(6, 12, -180)
    anomalies = 0.3 * rng.standard_normal((172 * 12, 6, 12))
    write_raw(root / "obs/hadcrut/HadCRUT.4.6.0.0.median.nc", "temperature_anomaly", anomalies, 1850, lat=lat, lon=lon)
    write_raw(root / "obs/obs4MIPs/pr_mon_GPCP-V2.3_PCMDI_gn_197901-200812.nc", "pr", np.full((360, 4, 6), 3e-5), 1979)
    for variable, value in (("hur", 50), ("hus", 0.002)):
        path = root / f"obs/obs4MIPs/{variable}_mon_AIRS-2-1_BE_gn_200301-201212.nc"
        write_raw(path, variable, value * rng.uniform(0.9, 1.1, (120, 3, 4, 6)), 2003, levels=[100_000, 50_000, 30_000])


def empty_archive(root):
    """The papers' whole archive as sparse files of realistic sizes. Gives the number of members and of models."""
    for path, variable, experiment, (first, last), step in files(root, thinned=False):
        path.parent.mkdir(parents=True, exist_ok=True)
        if variable == "tas" and experiment in ("abrupt-4xCO2", "piControl"):
            write_raw(path, variable, np.full((12, 2, 2), 288), first)  # The planner reads these headers.
            continue
        levels = 19 if variable in ("cl", "hur", "hus", "ta", "va", "wap") else 1
        with path.open("wb") as file:
            file.truncate((last - first + 1) * (12 if step == "month" else 365) * levels * 144 * 192 * 3)
    write_observations(root, np.random.default_rng(0))
    in_ranks = (
        sum(size for _, model, size, *_ in MMLEA if model != "EC-EARTH")
        - 5
        + 30
        + sum(map(len, CMIP6_ENSEMBLES.values()))
    )
    return in_ranks + sum(size for _, _, size, *_ in MMLEA), len(published.control_years())
