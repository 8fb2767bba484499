import os
import random
import re
import warnings

import pytest

from rig.errors import MISTAKES

SEARCH = int(os.environ.get("FUZZ", "1"))  # FUZZ=10 pytest tests/inputs tries 10 times as many
WORDS = [
    *["", " ", "0", "-0", "-1", "1", "2", "0.5", "1,5", "1e-300", "1e-9", "1e9", "1e308", "-1e308", "1e999"],
    *["nan", "inf", "-inf", "null", "true", "99999999", "9" * 30, "9" * 5000, "٣", "²", "#REF!", "x", "y"],
    *["[]", "{}", "[1]", '""', '"', '"~nobody-here/a"', r'"\u0000"', "\0", "\n", "\r", "\t", ",", ";", "."],
    *["2026-01-01", "é", "a" * 300, "[" * 2000],
]
INTEGERS = [0, 1, 255, 30_000, 2**31 - 1, 2**32 - 1]


def _mutate(content, rng, text):
    """One slip of a hand, a program or a disk."""
    at, kind = rng.randrange(len(content) + 1), rng.randrange(12 if text else 6)
    if kind == 0:
        return content[:at]
    if kind == 1:
        return content[:at] + content[at + rng.randrange(1, 20) :]
    if kind == 2 or (kind < 5 and not text):
        return content[:at] + rng.randbytes(1) + content[at + 1 :]
    if not text:
        return (
            content[:at] + rng.choice(INTEGERS).to_bytes(4, rng.choice(["big", "little"])) + content[at + 4 :]
        )
    lines, words = content.split(b"\n"), list(re.finditer(rb'"[^"\n]*"|[\w.+-]+', content))
    if kind < 5 or not words:
        lines.insert(rng.randrange(len(lines)), rng.choice(lines)) if kind == 3 else lines.remove(
            rng.choice(lines)
        )
        return b"\n".join(lines)
    word, new = rng.choice(words), rng.choice(words)[0] if kind == 5 else rng.choice(WORDS).encode()
    return content[: word.start()] + new + content[word.end() :]


@pytest.fixture
def fuzz():
    """Damages a file in seeded ways. `read` must pass its own checks, or refuse with a message."""

    def run(file, read, rounds):
        whole, refused, escapes = file.read_bytes(), 0, {}
        read(file)
        for seed in range(rounds * SEARCH):
            rng, content = random.Random(seed), whole
            for _ in range(rng.choice([1, 1, 2, 3])):
                content = _mutate(content, rng, whole.isascii())
            file.write_bytes(content)
            try:
                with warnings.catch_warnings(action="error", category=RuntimeWarning):
                    read(file)
            except MISTAKES as error:
                refused += 1
                assert len(str(error)) > 20
            except (KeyboardInterrupt, SystemExit):
                raise
            except BaseException as error:  # a panic in Polars is no Exception
                place = pytest.ExceptionInfo.from_exception(error).traceback[-1]
                escapes.setdefault(f"{place.path}:{place.lineno + 1}", f"seed {seed}: {error!r:.200}")
        assert not escapes, "\n".join(f"{place}, {what}" for place, what in escapes.items())
        assert refused < rounds * SEARCH, "nothing got past the first check"

    return run
