"""One colour for each fish, the same in videos, figures and the console."""

# Okabe and Ito's colour-blind-safe set without its black, then five from Paul Tol's muted set. The first six
# show on light and on dark. No longer set stays apart for every eye, so label fish with their numbers too.
FISH_COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"),
    *("#882255", "#999933", "#332288", "#44AA99", "#AA4499"),
)


def fish_colour(fish: int) -> str:
    """As #RRGGBB, for a fish indexed from 0. Colours repeat in a school of more than twelve."""
    return FISH_COLOURS[fish % len(FISH_COLOURS)]
