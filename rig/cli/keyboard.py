"""The operator's notes and orders, typed in the terminal during a trial."""

import signal
import sys
import threading
import time
from contextlib import suppress

from rich.live import Live

from rig.processes.orders import STOPPED, Order, OrderKind, Orders

HINT = "Press Enter to add a note, pause or stop."
PROMPT = "A note, or one of start, pause, resume, stop: "
COMMANDS: dict[str, tuple[OrderKind, str]] = {
    "start": ("started", ""),
    "pause": ("paused", ""),
    "resume": ("resumed", ""),
    "stop": ("stopped", STOPPED),
}


def listen_to_keyboard(live: Live) -> Orders:
    if sys.platform != "win32":  # a job in the background would be frozen for reading the terminal
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    orders = Orders()
    threading.Thread(target=_read, args=(live, orders), daemon=True).start()
    return orders


def _read(live: Live, orders: Orders) -> None:
    # Unbuffered, since a thread that waits inside sys.stdin holds a lock that Python needs at exit.
    with suppress(OSError), open(0, "rb", buffering=0, closefd=False) as keyboard:
        for line in keyboard:
            at_ns = time.perf_counter_ns()  # a note is timed by the first Enter, not by the end of its typing
            if not line.strip() and live.console.is_terminal:
                live.stop()
                live.console.print(PROMPT, end="")
                line = keyboard.readline()
                live.start()
            text = line.decode(errors="replace").strip()
            if text.lower() in COMMANDS:
                orders.put(Order(*COMMANDS[text.lower()], time.perf_counter_ns()))
            elif text:
                orders.put(Order("note", text, at_ns))
