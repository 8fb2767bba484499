"""Where a console listens, and how its user gets there."""

import os
import secrets
import socket
import sys
import threading
import webbrowser
from typing import NamedTuple


class Door(NamedTuple):
    """It is open before the server has started, so a browser that comes early only waits."""

    listener: socket.socket
    secret: str


def open_door(headless: bool) -> Door:
    """Prints the address. For a person at a terminal with a display, it also opens their browser."""
    door = Door(socket.create_server(("127.0.0.1", 0)), secrets.token_urlsafe(16))
    url = f"http://127.0.0.1:{door.listener.getsockname()[1]}/{door.secret}/"
    print(f"Console: {url}", flush=True)
    desktop = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if desktop and not headless and at_terminal():
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    return door


def at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
