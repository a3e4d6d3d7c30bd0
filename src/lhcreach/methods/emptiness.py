"""Names the cut that leaves no event, before a network or a method is blamed for that."""

from collections.abc import Sequence

from lhcreach.config.study import Study
from lhcreach.errors import SettingError
from lhcreach.methods.tables import Table, valid


def _refuse_cut(tables: Sequence[Table], study: Study) -> None:
    """Where none of these samples has an event left."""
    selection = study.selection
    paths = [(key, n) for key in ("cuts", "final_cuts") for n in range(len(getattr(selection, key)))]
    for place, path in enumerate(paths, start=1):
        if not any(table.cutflow.steps[place].count for table in tables):
            raise SettingError(
                ("selection", *path),
                f"No event of '{tables[0].name}' passes the cut '{tables[0].cutflow.steps[place].name}'. "
                "Loosen it, or simulate more events. Momenta are in GeV.",
            )


def refuse_empty(tables: Sequence[Table], study: Study) -> None:
    _refuse_cut([table for table in tables if study.is_signal(table.name)], study)
    _refuse_cut([table for table in tables if not table.point], study)
    for name, scenario in study.scenarios.items():
        if (limit := scenario.validity) and not any(len(valid(table.events, limit)) for table in tables):
            raise SettingError(
                ("scenarios", name, "validity"),
                f"No selected event lies below {limit.below_gev:g} GeV. Raise 'below_gev'.",
            )
