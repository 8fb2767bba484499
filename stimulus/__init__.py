"""What to show and when: patterns, protocols, and drawing them."""

import os

os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"


class ScreenError(Exception):
    """The projector's display can't be used. The message is meant for the user."""
