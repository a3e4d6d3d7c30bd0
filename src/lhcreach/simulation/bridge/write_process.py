"""Writes the MadEvent folder ``process``, with its run card."""

import difflib
from pathlib import Path
from typing import Any

from madgraph import InvalidCmd
from madgraph.various.banner import RunCard

from .session import open_session, serve

RUN_CARD = "process/Cards/run_card.dat"


def write(model: str, commands: list[str], card: str, settings: dict[str, Any]) -> dict[str, int]:
    open_session(model, [*commands, "output madevent process -nojpeg"])
    run_card = RunCard(RUN_CARD)
    if card:
        Path("given.dat").write_text(card)
        run_card = RunCard("given.dat")
    for name, value in settings.items():
        if name.lower() not in run_card:
            nearest = "".join(
                f" Did you mean '{n}'?" for n in difflib.get_close_matches(name, run_card.keys(), 1)
            )
            raise InvalidCmd(f"'{name}' is not a setting of the run card.{nearest}")
        run_card.set(name, value, user=True, raiseerror=True)
    run_card.check_validity()
    run_card.write(RUN_CARD, template="process/Cards/run_card_default.dat")
    return {name: run_card[name] for name in ("ickkw", "nhel", "lpp1", "lpp2")}


if __name__ == "__main__":
    serve(write)
