"""Lists the inputs of a private copy of a UFO model, after bringing Python 2 code up to date."""

from pathlib import Path
from typing import Any

import models
from madgraph.interface.master_interface import MasterCmd

from .session import serve


def describe(folder: str) -> list[dict[str, Any]]:
    folder = str(Path(folder).absolute())
    if any(
        sign in Path(folder, "object_library.py").read_text() for sign in (".iteritems()", "raise UFOError,")
    ):
        MasterCmd().do_convert_model([folder])
    return [
        {"name": p.name, "value": complex(p.value).real, "block": p.lhablock.lower(), "code": list(p.lhacode)}
        for p in models.load_model(folder).all_parameters
        if p.nature == "external"
    ]


if __name__ == "__main__":
    serve(describe)
