"""Finds a study by its path or its built-in name, and copies a built-in one to edit."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

from lhcreach.config.source import Source, load
from lhcreach.config.study import Study
from lhcreach.errors import UserError, suggestion

STUDY_FILE = "study.yaml"
SCHEMA_FILE = "study.schema.json"


def built_in() -> dict[str, Path]:
    """Studies and templates, each a folder."""
    return {
        path.parent.name: path.parent
        for path in sorted(Path(__file__).parents[1].glob(f"studies/*/{STUDY_FILE}"))
    }


def load_study(study: str | Path, overrides: Sequence[str] = ()) -> tuple[Study, Source]:
    """A file, a folder that holds ``study.yaml``, or a built-in name."""
    path = Path(study).expanduser()
    path = path / STUDY_FILE if (path / STUDY_FILE).is_file() else path
    if not path.is_file():
        if str(study) not in built_in():
            choices = [*built_in(), *map(str, path.parent.glob("*.y*ml"))]
            raise UserError(
                f"'{study}' is neither a study file nor a built-in study. {suggestion(str(study), choices)}"
            )
        path = built_in()[str(study)] / STUDY_FILE
    loaded, source = load(path, Study, overrides)
    own_name = path.absolute().parent.name if path.name == STUDY_FILE else path.stem
    return loaded.model_copy(update={"name": loaded.name or own_name}), source


def copy_study(name: str, folder: Path) -> Path:
    """The study's files and the schema for editors. No file is overwritten."""
    if name not in built_in():
        raise UserError(f"There is no study or template '{name}'. {suggestion(name, built_in())}")
    files = [
        path for path in sorted(built_in()[name].iterdir()) if path.is_file() and path.name != "__init__.py"
    ]
    for taken in (folder / file for file in (SCHEMA_FILE, *(path.name for path in files))):
        if taken.exists():
            raise UserError(f"{taken} exists already. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for path in files:
        shutil.copyfile(path, folder / path.name)
    study = folder / STUDY_FILE
    study.write_text(f"# yaml-language-server: $schema={SCHEMA_FILE}\n{study.read_text()}")
    (folder / SCHEMA_FILE).write_text(json.dumps(Study.model_json_schema(), indent=1))
    return study
