"""A MadGraph session. A script reads request.json, and writes answer.json or, for a user's mistake, refusal.txt."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from madgraph import InvalidCmd
from madgraph.interface.master_interface import MasterCmd


def open_session(model: str, commands: list[str]) -> Any:
    session = MasterCmd()
    session.no_notification()
    for command in ("set auto_update 0", "set nb_core 1", "set run_mode 0", f"import model {model}"):
        session.exec_cmd(command, errorhandling=False, precmd=True)
    # A restriction that removes every vertex of an order must not make that order's name a mistake.
    session._curr_model.get("coupling_orders").update(session._curr_model.get("order_hierarchy"))
    for command in commands:
        session.exec_cmd(command, errorhandling=False, precmd=True)
    return session


def serve(answer: Callable[..., object]) -> None:
    try:
        Path("answer.json").write_text(json.dumps(answer(**json.loads(Path("request.json").read_text()))))
    except InvalidCmd as mistake:
        Path("refusal.txt").write_text(str(mistake))
