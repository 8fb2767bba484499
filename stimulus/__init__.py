"""What to show and when: patterns, protocols, and drawing them."""

import os

os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
