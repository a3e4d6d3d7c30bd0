"""The text of a Pythia card."""

import re
from collections.abc import Mapping
from pathlib import Path

from lhcreach.config.files import read_text
from lhcreach.config.simulation import Matching, Pythia, PythiaProcess
from lhcreach.errors import UserError
from lhcreach.events.banner import merging_scheme, setting

PRODUCTION_SCALES = "Beams:setProductionScalesFromLHEF"
QUIET = {
    "Init:showChangedParticleData": False,
    "Init:showMultipartonInteractions": False,
    "Next:numberCount": 0,
    "Next:numberShowLHA": 0,
    "Next:numberShowInfo": 0,
    "Next:numberShowProcess": 0,
    "Next:numberShowEvent": 0,
}


def pythia_lines(settings: Mapping[str, object]) -> str:
    """
    >>> pythia_lines({"PartonLevel:MPI": False, "23:m0": 91.2})
    'PartonLevel:MPI = off\\n23:m0 = 91.2\\n'
    """
    spelt = {
        key: ("on" if value else "off") if isinstance(value, bool) else value
        for key, value in settings.items()
    }
    return "".join(f"{key} = {value}\n" for key, value in spelt.items())


def _is_on(flags: str, card: str) -> bool:
    return bool(re.search(rf"(?im)^\s*({flags})\s*=?\s*(on|true|yes|1)\b", card))


def user_card(pythia: Pythia, folder: Path) -> str:
    text = (read_text(pythia.card, folder) + "\n" if pythia.card else "") + pythia_lines(pythia.settings)
    if _is_on(r"Merging:do\w+|JetMatching:merge", text):
        raise UserError(
            "State MLM matching under the sample's 'matching'. Other merging schemes are not supported."
        )
    if not isinstance(pythia, PythiaProcess) and _is_on(r"Enhancements:doEnhance", text):
        raise UserError("Only a 'pythia' sample keeps the weights of enhanced splittings. Remove them here.")
    return text


def matching_settings(matching: Matching | None, header: str, card: str = "") -> dict[str, object]:
    """Refuses events that were made for matching without it, and the reverse: either would miscount jets.

    The user's Pythia ``card`` may decide where the shower starts.
    """
    scheme = merging_scheme(header)
    if scheme not in (None, "MLM"):
        raise UserError(f"These events need {scheme} merging, which is not supported. Shower them yourself.")
    if matching is None and scheme:
        raise UserError("These events were generated for MLM matching. Add 'matching' to the sample.")
    if matching is None:
        return {}
    if not scheme:
        raise UserError("These events were not generated for MLM matching (ickkw = 1). Remove 'matching'.")
    if matching.qcut_gev < float(setting(header, "xqcut") or 0):
        raise UserError(f"'qcut_gev' must lie above the events' xqcut of {setting(header, 'xqcut')} GeV.")
    start = {} if re.search(rf"(?im)^\s*{PRODUCTION_SCALES}\b", card) else {PRODUCTION_SCALES: True}
    return {
        **start,
        "JetMatching:merge": True,
        "JetMatching:scheme": 1,
        "JetMatching:setMad": False,
        "JetMatching:qCut": matching.qcut_gev,
        "JetMatching:nJetMax": matching.max_jets,
        "JetMatching:nQmatch": setting(header, "maxjetflavor") or 4,
        "JetMatching:coneRadius": 1.0,
        "JetMatching:etaJetMax": 1000.0,
    }
