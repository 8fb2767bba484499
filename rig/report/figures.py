"""Every figure by its name, with its caption."""

from collections.abc import Callable
from typing import NamedTuple

import matplotlib as mpl

from rig.analysis.cohort import Cohort
from rig.analysis.fitting import Fit
from rig.analysis.pool import Failed
from rig.analysis.study import Study
from rig.report import period_figures, speed_figures, study_figures
from rig.report.style import STYLE, Colours, Sheet, Unsupported, condition_colours

NETWORK_PAPER, SPEED_PAPER = "Kawashima et al., figure", "Bode and Seitz, figure"
STARS = (
    "Any brackets are Dunn's test with Bonferroni's correction: one star for p below 0.05, two for 0.01, "
    "three for 0.001."
)


class Plate(NamedTuple):
    draw: Callable[..., Sheet]
    title: str
    caption: str
    after: str = ""  # the published figure that it follows

    @property
    def of_one_period(self) -> bool:
        return self.draw.__module__ == period_figures.__name__


PLATES = {
    plate.draw.__name__: plate
    for plate in (
        Plate(
            study_figures.effects,
            "Each condition against the control",
            "Above, each line joins the means of one group of fish. Below, the mean difference from the "
            "control in the same groups, with its 95% interval where there are three groups or more.",
        ),
        Plate(
            study_figures.shares,
            "What steers each fish",
            "Each point is one fish in one period: the shares of its neighbours, of the stimulus and of its "
            "own course, which sum to 1. Dotted lines are the coordination share of the same tracks shifted "
            f"apart in time. A dashed line is the median where nothing was shown. {STARS}",
            f"{NETWORK_PAPER} 1",
        ),
        Plate(
            period_figures.indices,
            "The group's indices over time",
            "The weights summed over the group, each at the centre of its window. A line breaks where a fish "
            "was lost.",
            f"{NETWORK_PAPER} 2",
        ),
        Plate(
            period_figures.influence,
            "Each fish's influence over time",
            "(a) Each fish's summed pull on the others. (b, c) The network at the highest peak of each "
            "half. A larger fish has more influence, and an arrow runs from a fish to one that it pulls; "
            "weak ones are left out. One window says little about who leads: peaks like these also come by "
            "chance.",
            f"{NETWORK_PAPER} 3",
        ),
        Plate(
            period_figures.weights,
            "The weights, a second apart",
            "A column is one fish's pull on the others, and the diagonal is each one's own course. A red "
            "mark on the scale is the mean pull by chance.",
            f"{NETWORK_PAPER} 4",
        ),
        Plate(
            study_figures.entropies,
            "How evenly the roles are shared",
            "Each point is one period. At 1, all fish have the same influence (H_influ) or answer the "
            "stimulus alike (H_stim). Dotted lines are tracks shifted apart in time, and a dashed line is "
            f"the median where nothing was shown. {STARS}",
            f"{NETWORK_PAPER} 5",
        ),
        Plate(
            study_figures.chance,
            "The network against chance",
            "Fish that ignore each other get weights too. (a) Each period's mean S_att; its grey bar runs "
            "from the mean of time-shifted tracks to the level that they pass one time in 20. Fish that "
            "ride the same dots can pass it without interacting, so the test of interaction uses turns. (b, "
            "c) The mean network of the example's whole period. A dot marks a pull above that level, "
            "uncorrected for the number of pairs.",
        ),
        Plate(
            period_figures.paths,
            "The fish's paths",
            "The tank from above; for imported tracks, the area that they cover. A circle marks where each "
            "fish was last seen.",
            f"{SPEED_PAPER} 1",
        ),
        Plate(
            speed_figures.order,
            "Polarisation and rotation",
            "A school that swims one way lies at the lower right, a mill at the upper left and a swarm at "
            "the lower left. White is never seen.",
            f"{SPEED_PAPER} 2",
        ),
        Plate(
            speed_figures.speeds,
            "Speeds, and those of the nearest neighbour",
            "Red along the diagonal means that neighbours share a speed more often than chance. The shuffle "
            "(c) is the paper's, and also shows what conditions and groups have in common; the null (d) "
            "allows for those. The last bin holds all faster speeds.",
            f"{SPEED_PAPER} 3",
        ),
        Plate(
            speed_figures.states,
            "Speeds in each state",
            "Each sample is given its state on the likeliest (Viterbi) path of model 3. The last bin holds "
            "all faster speeds.",
            f"{SPEED_PAPER} 4",
        ),
        Plate(
            speed_figures.social_fish,
            "Fish in the social state",
            "(a) How many are in it at once. (b) Their speeds, by how many of their nearest neighbours are "
            "in it too. The model finds some such moments by chance, so read this beside the test.",
            f"{SPEED_PAPER} 5",
        ),
        Plate(
            speed_figures.social_test,
            "Speed matching against chance",
            "(a) What the social state adds to the fit, beside what it adds for fish that can't be answering "
            "each other. (b) Each session's mean probability of that state, with a dash at its chance level.",
        ),
    )
}


def colours_of(study: Study) -> Colours:
    """A condition keeps its colour from cohort to cohort."""
    controls = [cohort.control for cohort in study.cohorts if len(cohort.conditions) > 1]
    return condition_colours([label for cohort in study.cohorts for label in cohort.conditions], controls)


def draw(name: str, subject: Cohort | Fit, colours: Colours) -> Sheet:
    """Raises `Unsupported` where the data can't give the figure."""
    plate = PLATES[name]
    with mpl.rc_context(STYLE):
        if not plate.of_one_period:
            return plate.draw(subject, colours)
        fit = subject.example if isinstance(subject, Cohort) else subject
        if isinstance(fit, Failed):
            raise Unsupported(fit.why)
        return plate.draw(fit)
