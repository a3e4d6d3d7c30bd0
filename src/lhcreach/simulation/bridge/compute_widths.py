"""Gives a parameter card with the widths and decay tables of some particles."""

from pathlib import Path

from .session import open_session, serve


def compute(model: str, particles: list[int]) -> str:
    open_session(
        model, [f"compute_widths {' '.join(map(str, particles))} --output={Path('widths.dat').absolute()}"]
    )
    return Path("widths.dat").read_text()


if __name__ == "__main__":
    serve(compute)
