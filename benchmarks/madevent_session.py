"""``madevent_session.py RUN COMMAND...``, in MadGraph's own Python: commands for the folder ``process``.

MadEvent's own prompt cannot refine the survey of an earlier session, and exits 0 after an error.
"""

import logging
import sys
from pathlib import Path


def main(run: str, *commands: str) -> None:
    process = Path("process").absolute()
    sys.path[:1] = [str(process / "bin"), str(process / "bin" / "internal")]
    from internal.madevent_interface import MadEventCmdShell

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    session = MadEventCmdShell(str(process), force_run=True)
    session.use_rawinput = False
    session.check_survey([run])
    for command in ("set run_mode 0", "set nb_core 1", *commands):
        session.exec_cmd(command, errorhandling=False, precmd=False, postcmd=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
