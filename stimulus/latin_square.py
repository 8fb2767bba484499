"""Orders of conditions that balance both their places and what each one follows."""


def balanced_order(conditions: int, row: int) -> list[int]:
    """A row of a Williams design. The design repeats after n rows, or after 2n if n is odd."""
    zigzag = [(k + 1) // 2 if k % 2 else -(k // 2) for k in range(conditions)]
    order = [(offset + row) % conditions for offset in zigzag]
    return order[::-1] if conditions % 2 and row // conditions % 2 else order
