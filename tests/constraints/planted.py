"""Analytic fields in which each predictor has a known value, written as raw files."""

import numpy as np
from support import centres, write_cmip

LEVELS = np.array([1000, 925, 850, 700, 600, 500, 400, 300, 250, 200, 150, 100]) * 100.0


def planted(k):
    """The values for model number k."""
    return {
        "ECS": 2.5 + 0.5 * k,
        "BRI": -0.5 - 0.2 * k,
        "LIP": -33.0 - k,
        "SHD": 0.3 + 0.05 * k,
        "SHS": 0.3 + 0.02 * k,
        "SHL": 0.6 + 0.07 * k,
        "SU": 0.9 + 0.05 * k,
        "TIH": 5.0 * k,
        "TII": 0.4 * k,
        "VOL": -25.0 + 3 * k,
        "ZHA": -1.2 + 0.3 * k,
    }


def temperature(k):
    noise = np.random.default_rng(k).standard_normal(135)
    for year in range(1, 135):
        noise[year] += 0.6 * noise[year - 1]
    return 287 + 0.005 * np.arange(135) + (0.08 + 0.01 * k) * noise


def psi(series):
    values = []
    for start in range(80):
        window = series[start : start + 55]
        e = window - np.polyval(np.polyfit(np.arange(55), window, 1), np.arange(55))
        values.append(e.std() / np.sqrt(-np.log(e[1:] @ e[:-1] / (e @ e))))
    return np.mean(values)


def write_model(folder, k, shape, name=None, only=None):
    """Wherever a predictor must not look, the fields mislead."""
    want, name = planted(k), name or f"M{k}"
    lat, lon = centres(*shape)
    north, east = lat[:, None] * np.ones(shape), lon * np.ones(shape)
    land = (east > 0) & (east < 30)
    rng = np.random.default_rng(k)

    def write(variable, values, first, last, levels=None, **options):
        if only is None or variable in only:
            steps = (last - first + 1) * (1 if options.get("step") == "year" else 12)
            full = np.broadcast_to(values, (steps, len(levels), *shape) if levels is not None else (steps, *shape))
            write_cmip(folder, variable, full, first, model=name, levels=levels, zlib=True, complevel=1, **options)

    def column(*fields):
        return np.array([field * np.ones(shape) for field in fields])

    if only is None:
        write_cmip(folder, "sftlf", 100.0 * land, model=name, step=None)
    write("tas", temperature(k)[:, None, None], 1880, 2014, step="year")

    years = np.arange(150)[:, None, None]
    warming = 2 * want["ECS"] * (1 - 0.7 * np.exp(-years / 40))
    branch = {"branch_time_in_parent": 365.0 * 520, "parent_time_units": "days since 0001-01-01"}
    control = np.arange(-20, 170)[:, None, None]
    for experiment, first, tas, net, attributes in (
        ("abrupt-4xCO2", 1850, 0.002 * years + warming, 7 - 7 * warming / (2 * want["ECS"]) + 0.001 * years, branch),
        ("piControl", 501, 0.002 * control + 3 * ((control < 0) | (control >= 150)), 0.001 * control, {}),
    ):
        for variable, values in {
            "tas": 287 + tas,
            "rsdt": 340 + 0 * net,
            "rsut": 100 + 0 * net,
            "rlut": 239 - net,
        }.items():
            write(
                variable,
                values,
                first,
                first + len(values) - 1,
                step="year",
                experiment=experiment,
                attributes=attributes,
            )

    # The section that SU regresses, with a dry third of the longitudes for BRI and the contrast for SHS.
    section = 40 + 20 * LEVELS[:, None, None] / 1e5 + 10 * (north > 0)
    dry = (east > 60) & (east < 180)
    humidity = np.empty((22 * 12, LEVELS.size, *shape))
    humidity[:] = 50 + (section - 50) / want["SU"]
    humidity[:192, 5] = np.where(dry, 10, 60)
    ascending = (east > 210) & (east < 330)
    humidity[:120, 2], humidity[:120, 3] = 80, np.where(ascending, 80 + 200 * want["SHS"] - 100, 5)
    write("hur", humidity, 1989, 2010, LEVELS)
    write("ta", column(290, 281), 1989, 1998, LEVELS[2:4])

    sst = rng.standard_normal((60, 1, 1))
    cycle = np.cos(np.arange(60) * np.pi / 6)[:, None, None]
    write("ts", 298 + sst + 2 * cycle + 0 * north, 2001, 2005)
    in_2005 = np.arange(60)[:, None, None] >= 48  # The humidity of that year belongs to SU.
    write("rsdt", 400, 2001, 2005)
    write("rsutcs", 40, 2001, 2005)
    write(
        "rsut",
        40 + 4 * (15 + np.where(((east > 45) & (east < 195)) | in_2005, want["BRI"], 2) * sst + 3 * cycle),
        2001,
        2005,
    )

    deep = np.where(np.abs(north) < 30, np.where(ascending, -0.05, -0.01), 0.03)
    shallow = np.where(land | ((east > 30) & (east < 195)), 0.01, deep * (1 + want["SHD"]))
    write("wap", column(shallow, shallow, deep, deep, deep), 1980, 2004, LEVELS[2:7])

    winter = np.isin(np.arange(26 * 12) % 12, (11, 0, 1))[:, None, None, None]
    cell = np.where(winter, want["LIP"] - north, -10 - north) / np.cos(np.radians(north)) / 300
    write("va", cell * np.sign(60_000 - LEVELS[::2])[:, None, None], 1980, 2005, LEVELS[::2])

    pacific = (east > 105) & (east < 295)
    write(
        "hus", column(0.002 * (1.1 + np.where(pacific, want["TIH"] / 100, -0.5) * (north < 0))), 2003, 2005, LEVELS[5:6]
    )
    write("pr", (3 + np.where((north < 0) & (east > 195) & (east < 270), want["TII"], 2)) / 86400, 1986, 2005)
    write("clt", np.where(np.abs(north) < 30, 75 + want["VOL"], np.where(north < 0, 75, 10)), 1980, 2000)

    season = np.cos(np.arange(300) * np.pi / 6)[:, None, None] * np.ones(shape)
    write("tos", np.where(land, np.nan, 20 + 3 * season), 1980, 2004, units="degC")
    layer = 100 * (1 - np.sqrt(1 - (40 + 3 * want["ZHA"] * season) / 100))
    write("cl", np.stack([layer, layer, 50 + 20 * season], axis=1), 1980, 2004, LEVELS[[1, 2, 5]])


def write_observations(folder, shape):
    north = centres(*shape)[0][:, None] * np.ones(shape)
    section = 40 + 20 * LEVELS[:, None, None] / 1e5 + 10 * (north > 0)
    for name, levels in (("AIRS", slice(0, 8)), ("MLS", slice(7, 12))):
        values = section[levels] + 30 * (name == "MLS") * (LEVELS[levels] == 30_000)[:, None, None]
        write_cmip(folder / name, "hur", np.broadcast_to(values, (72, *values.shape)), 2005, levels=LEVELS[levels])
    write_cmip(folder / "AIRS", "hus", np.full((36, 1, *shape), 0.002), 2003, levels=LEVELS[5:6])
    write_cmip(folder / "GPCP", "pr", np.full((240, *shape), 3.0), 1986, units="mm/day")
    write_cmip(folder / "ISCCP", "clt", np.broadcast_to(np.where(np.abs(north) < 30, 53.0, 75), (252, *shape)), 1980)
