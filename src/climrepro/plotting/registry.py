"""The one list of figures. It feeds the drawing jobs, `climrepro check`, the results page and the report."""

from climrepro.constraints.settings import PAPER_CONSTRAINTS
from climrepro.plotting import pages
from climrepro.plotting.ecs_entries import ECS_FIGURES
from climrepro.plotting.pages import Entry, constraints, evaluations, events, of

PAPERS = {
    "ranks": ("Do ensembles capture the observed record?", "Suarez-Gutierrez, Milinski and Maher (2021)"),
    "constraints": (
        "Emergent constraints on climate sensitivity",
        "Schlund, Lauer, Gentine, Sherwood and Eyring (2020)",
    ),
    "compound": ("Compound events and their uncertainty", "Bevacqua et al. (2023)"),
    "ecs": ("The assessed distribution of climate sensitivity", "Sherwood et al. (2020)"),
    "synthesis": ("Across the papers", "our extensions"),
}


_SERIES = (
    "Yearly means of the ensemble (range and central 75%) and of the observations (dots), and the rank histogram "
    "with its slope line. Dashes and dark crosses bound 90% of the members when each plays the observations."
)
_MAPS = (
    "Red and blue: the observations lie above or below all members in too many years. Hatched: they lie in the "
    "ensemble's centre too often. White is adequate; dotted cells have too few observations."
)
_CONSTRAINTS = (
    "Left: each model's ECS against the predictor, the fitted line with its prediction error, and the observed "
    "value with its error. Right: the models' ECS and the constrained distribution."
)
_NO_PAIR = "it needs an event of two drivers, in several members that reach the first warming level"
_NO_PARTITION = "it needs two ensembles of several members that reach a warming level"

FIGURES: dict[str, tuple[Entry, ...]] = {
    "ranks": (
        Entry(
            "fig01_idealised",
            "ranks_series.idealised_ranks",
            of("idealised"),
            f"A perfect model and five planted biases. {_SERIES}",
        ),
        Entry(
            "fig02_cells",
            "ranks_maps.rank_cells",
            pages.example_ensemble,
            f"One ensemble's map, and the series in four of its cells. {_MAPS}",
            ("maps",),
        ),
        Entry(
            "fig03_series_and_ranks",
            "ranks_series.rank_series",
            evaluations(5, half=0, mapped=False),
            _SERIES,
            ("series",),
        ),
        Entry(
            "fig04_series_and_ranks",
            "ranks_series.rank_series",
            evaluations(5, half=1, mapped=False),
            "As Fig. 3, for the other ensembles.",
            ("several series",),
        ),
        Entry(
            "fig05_maps",
            "ranks_maps.rank_maps",
            evaluations(10, case="whole"),
            f"The whole record, cell by cell. {_MAPS}",
            ("maps",),
        ),
        Entry(
            "fig06_periods",
            "ranks_maps.rank_maps",
            evaluations(5, half=0, case=["early", "late"]),
            "As Fig. 5, for an early and a late period.",
            ("maps",),
        ),
        Entry(
            "fig07_periods",
            "ranks_maps.rank_maps",
            evaluations(5, half=1, case=["early", "late"]),
            "As Fig. 6, for the other ensembles.",
            ("several maps",),
        ),
        Entry(
            "fig08_adequate_ensembles",
            "ranks_maps.adequate_count",
            pages.adequate_counts,
            "How many ensembles are adequate in each cell, and how that changes from the early period to the late.",
            ("maps",),
        ),
        Entry(
            "extra_common_period",
            "ranks_maps.rank_maps",
            evaluations(10, case="common_period"),
            "As Fig. 5, for one period common to all ensembles.",
            ("maps",),
        ),
        Entry(
            "extra_first_members",
            "ranks_maps.rank_maps",
            evaluations(10, case="first_members"),
            "As Fig. 5, with only the first members of each ensemble.",
            ("maps",),
        ),
        Entry(
            "extra_relaxed_threshold",
            "ranks_maps.rank_maps",
            evaluations(10, case="relaxed_threshold"),
            "As Fig. 5, with a higher threshold for the central share.",
            ("maps",),
        ),
        Entry(
            "extra_internal_variability",
            "ranks_maps.internal_variability",
            evaluations(5),
            "The standard deviation about the ensemble mean: of the members, and its ratio to that of the "
            "observations.",
            ("maps",),
        ),
    ),
    "constraints": (
        Entry(
            "fig01_assessed_ranges",
            "constraints.assessed_ranges",
            of("constraints"),
            "Assessed ranges of ECS since 1979, beside the models, numbered as in models.csv.",
        ),
        Entry(
            "fig02_bri_cox_lip",
            "constraints.constraint",
            constraints("BRI", "COX", "LIP"),
            _CONSTRAINTS,
            ("BRI", "COX", "LIP"),
        ),
        Entry(
            "fig03_shd_shl_shs",
            "constraints.constraint",
            constraints("SHD", "SHL", "SHS"),
            "As Fig. 2, for the mixing indices.",
            ("SHD", "SHS"),
        ),
        Entry(
            "fig04_su_tih_tii",
            "constraints.constraint",
            constraints("SU", "TIH", "TII"),
            "As Fig. 2, for the humidity and rain biases.",
            ("SU", "TIH", "TII"),
        ),
        Entry(
            "fig05_vol_zha",
            "constraints.constraint",
            constraints("VOL", "ZHA"),
            "As Fig. 2, for the cloud predictors.",
            ("VOL", "ZHA"),
        ),
        Entry(
            "fig06_zha_subsets",
            "constraints.constraint_subsets",
            of("zha_subsets"),
            "ZHA in the models of its original study, and in all models of their ensemble.",
            ("ZHA",),
        ),
        Entry(
            "extra_own_constraints",
            "constraints.constraint",
            constraints(other_than=PAPER_CONSTRAINTS),
            "As Fig. 2, for your own constraints.",
            ("own",),
        ),
        Entry(
            "extra_combined",
            "constraints.combined_constraints",
            of("constraints", needs="best", reason="no constraint could be fitted"),
            "Each constraint's best estimate and 66% range, and all constraints combined.",
        ),
        Entry(
            "extra_out_of_sample",
            "constraints.out_of_sample",
            of("constraints", needs="skill", reason="it needs two ensembles"),
            "Each line fitted on one ensemble and tested on another: its skill over the training mean, and how often "
            "its 66% range holds.",
        ),
        Entry(
            "extra_gregory",
            "constraints.gregory",
            pages.regressions,
            "Each model's net flux against its warming after a quadrupling of CO₂, with the control's drift removed.",
            ("gregory",),
        ),
    ),
    "compound": (
        Entry(
            "fig01_frequencies",
            "compound_maps.frequency_maps",
            events("independent_frequency", "no event of one place could be made", 3),
            "Historical frequency of each event: the ensemble mean, stippled where it is rarer than for independent "
            "drivers, and the members at the 5th and 95th percentiles over the outlined region.",
            ("pair", "local", "daily"),
        ),
        Entry(
            "fig02_sample_size",
            "compound_curves.sample_size",
            events("relative_uncertainty", "it needs more members or years", 3),
            "Twice the standard deviation of the frequency across members, over its mean, against the years in each "
            "member. Averaged over land.",
            ("pair", "local", "daily"),
        ),
        Entry(
            "fig03_attribution",
            "compound_curves.attribution",
            of("attribution"),
            "Samples needed to attribute a change in an extreme of two Gaussian drivers. Stippled: the compound event "
            "needs more than either driver.",
        ),
        Entry(
            "fig04_correlation_change",
            "compound_maps.correlation_change",
            events("correlation_change", _NO_PAIR, gridded=True),
            "Change in the drivers' detrended Spearman correlation at the first warming level: the ensemble mean, its "
            "uncertainty from internal variability, and two members.",
            ("future pair",),
        ),
        Entry(
            "fig05_concurrent_droughts",
            "compound_regions.concurrent",
            events("probability", "no event across regions could be made"),
            "The probability that several regions are hit in one year, and its change. Bars span 95% of the members; "
            "stars mark a mean change that is significant at 5%.",
            ("across",),
        ),
        Entry(
            "fig06_uncertainty_partition",
            "compound_maps.partition",
            events("model_share", _NO_PARTITION),
            "The share of the uncertainty that comes from model differences, each member's regional frequency, and "
            "the storylines of lowest and highest risk.",
            ("several future pair", "several future local"),
        ),
        Entry(
            "fig07_storylines",
            "compound_regions.storylines",
            events("worst_date", "it needs a daily event with cells in its region, or an event across regions", 3),
            "The worst events by the empirical copula, in the first member and in all. On the maps, marks show values "
            "beyond the local return level.",
            ("daily", "across"),
        ),
        Entry(
            "fig08_vine_test",
            "compound_regions.vine_test",
            pages.vines,
            "A vine copula fitted to one member, against the whole ensemble. Grey bars span 95% of its "
            "bootstrap refits.",
            ("across",),
        ),
        Entry(
            "extra_vine_members",
            "compound_regions.vine_test",
            pages.other_vines,
            "As Fig. 8, with other members as the observations.",
            ("across",),
        ),
        Entry(
            "extra_partition_corrected",
            "compound_maps.partition_corrected",
            events("model_share", _NO_PARTITION, gridded=True),
            "The share of model differences, with and without the noise that finite ensembles leave in their means.",
            ("several future pair", "several future local"),
        ),
    ),
    "ecs": ECS_FIGURES,
    "synthesis": (
        Entry(
            "extra_sensitivity_axis",
            "synthesis.sensitivity_axis",
            of("sensitivity_axis"),
            "Our extension. Each model's ECS under the assessed distribution, with its rank verdict where it has one.",
        ),
        Entry(
            "extra_rebuilt_constraints",
            "synthesis.rebuilt_constraints",
            of("rebuilt_constraints"),
            "Our extension. The assessment's emergent-constraint likelihood rebuilt from this run's constraints, and "
            "the posteriors that follow.",
        ),
        Entry(
            "extra_adequate_projections",
            "synthesis.adequate_projections",
            of("adequate_projections"),
            "Our extension. Future regional frequency and its uncertainty from all ensembles, and from those that are "
            "adequate in the region.",
        ),
    ),
}


def entry_of(analysis: str, figure: str) -> Entry | None:
    """The entry of a figure, whose name may end in the suffix of a page."""
    return next((entry for entry in FIGURES[analysis] if f"{figure}_".startswith(f"{entry.name}_")), None)
