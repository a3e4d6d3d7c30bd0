"""The branches of a Delphes ROOT file as the collections of the event table."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import awkward as ak
import numpy as np
import uproot
from numpy.typing import NDArray

from lhcreach.errors import UserError, suggestion
from lhcreach.events.particles import by_pt, records

STANDARD_BRANCHES = {
    "jets": "Jet",
    "electrons": "Electron",
    "muons": "Muon",
    "photons": "Photon",
    "met": "MissingET",
}
_MASSES = {"electrons": 0.000511, "muons": 0.105658}
_TAGS = {"btag": "BTag", "tautag": "TauTag", "flavor": "Flavor"}
_IDENTITY = {"pdg": "PID", "status": "Status"}
CONSTITUENTS = {
    "n_charged": "NCharged",
    "n_neutral": "NNeutrals",
    "ptd": "PTD",
    "mean_sq_delta_r": "MeanSqDeltaR",
}
_GROOMED = {"softdrop_mass": "SoftDroppedP4[5]", "trimmed_mass": "TrimmedP4[5]", "pruned_mass": "PrunedP4[5]"}


class Delphes(NamedTuple):
    """What was read of one file."""

    objects: ak.Array
    """One record per event. A standard collection whose branch is absent is left out."""
    event: dict[str, NDArray[Any]]
    """The requested leaves of the ``Event`` branch, (events,), as stored."""


def read_delphes(
    path: Path | str, collections: Mapping[str, str] = {}, event_fields: Sequence[str] = ()
) -> Delphes:
    """Read the standard collections, and those that ``collections`` maps from our name to a branch.

    ``event_fields`` are leaves of the ``Event`` branch, such as ``"Weight"``.
    """
    with delphes_leaves(Path(path)) as leaves:
        event = {field: event_column(leaves, field) for field in event_fields}
        return Delphes(read_objects(leaves, collections), event)


class Leaves(NamedTuple):
    """An open file's leaves, by names such as ``Jet.PT``."""

    path: Path
    tree: Any
    by_name: Mapping[str, Any]

    def read(self, name: str) -> ak.Array:
        """One leaf, (events, objects)."""
        if name not in self.by_name:
            raise UserError(f"{self.path}: there is no leaf '{name}'. {suggestion(name, self.by_name)}")
        try:
            return self.by_name[name].array(array_cache=None)
        except MemoryError:
            raise
        except Exception as error:  # Each decompressor has its own class of error.
            raise _damaged(self.path, f"{name} cannot be read") from error

    def branches(self) -> list[str]:
        """The branches that can be collections."""
        return [name.split(".")[0] for name in self.by_name if name.endswith((".PT", ".MET"))]


@contextmanager
def delphes_leaves(path: Path) -> Iterator[Leaves]:
    """Open the ``Delphes`` tree."""
    with path.open("rb") as stream:
        try:
            file = uproot.open(stream, use_threads=False)
            tree = file.get("Delphes")
        except (OSError, ValueError, uproot.DeserializationError) as error:
            raise _damaged(path, "no event can be read") from error
        if path.stat().st_size < file.file.fEND:
            raise _damaged(path, "its end is missing")
        if not isinstance(tree, uproot.TTree):
            raise UserError(
                f"{path}: this ROOT file has no tree 'Delphes'. Give a file that Delphes finished writing."
            )
        yield Leaves(path, tree, {leaf.name: leaf for leaf in tree.itervalues(recursive=True)})


def read_objects(leaves: Leaves, collections: Mapping[str, str]) -> ak.Array:
    """One record of collections per event."""
    present = leaves.branches()
    for name, branch in collections.items():
        if branch not in present:
            raise UserError(
                f"{leaves.path}: '{name}' needs the branch '{branch}'. {suggestion(branch, present)}"
            )
    wanted = {name: branch for name, branch in STANDARD_BRANCHES.items() if branch in present}
    found = {
        name: _collection(leaves, name, branch, is_named=name in collections)
        for name, branch in {**wanted, **collections}.items()
    }
    return records(found, leaves.tree.num_entries)


def event_column(leaves: Leaves, field: str) -> NDArray[Any]:
    """One leaf of the ``Event`` branch, (events,)."""
    return _single(leaves, f"Event.{field}")


def _single(leaves: Leaves, name: str) -> NDArray[Any]:
    values = leaves.read(name)
    if len(empty := np.flatnonzero(ak.to_numpy(ak.num(values)) == 0)):
        raise UserError(f"{leaves.path}: event {empty[0] + 1} has no {name}. Run Delphes again.")
    return np.asarray(ak.to_numpy(values[:, 0]))


def _collection(leaves: Leaves, name: str, branch: str, is_named: bool) -> ak.Array:
    if f"{branch}.MET" in leaves.by_name:
        return ak.Array({"pt": _single(leaves, f"{branch}.MET"), "phi": _single(leaves, f"{branch}.Phi")})
    pt = leaves.read(f"{branch}.PT")
    columns = {"pt": ak.to_numpy(ak.flatten(pt))}
    columns |= _flat(leaves, branch, {"eta": "Eta", "phi": "Phi"}, required=True)
    columns["mass"] = np.full_like(columns["pt"], _MASSES.get(name, 0.0))
    columns |= _flat(leaves, branch, {"mass": "Mass"})
    if name == "jets" or f"{branch}.BTag" in leaves.by_name:
        columns |= {field: np.zeros(len(columns["pt"]), np.int32) for field in _TAGS}
        columns |= _flat(leaves, branch, _TAGS)
    else:
        columns |= _flat(leaves, branch, {"charge": "Charge"})
    if is_named:
        columns |= _flat(leaves, branch, CONSTITUENTS)
    if name not in STANDARD_BRANCHES:
        columns |= _flat(leaves, branch, _IDENTITY) | _substructure(leaves, branch)
    objects = ak.unflatten(ak.Array(columns), ak.num(pt))
    return objects if _descending(columns["pt"], ak.to_numpy(ak.num(pt))) else by_pt(objects)


def _flat(
    leaves: Leaves, branch: str, fields: Mapping[str, str], required: bool = False
) -> dict[str, NDArray[Any]]:
    names = {field: f"{branch}.{leaf}" for field, leaf in fields.items()}
    present = {field: name for field, name in names.items() if required or name in leaves.by_name}
    columns = {field: ak.to_numpy(ak.flatten(leaves.read(name))) for field, name in present.items()}
    return {
        field: values.astype(np.int32) if values.dtype.kind in "iu" else values
        for field, values in columns.items()
    }


def _substructure(leaves: Leaves, branch: str) -> dict[str, NDArray[Any]]:
    columns = _flat(leaves, branch, {"n_subjets": "NSubJetsSoftDropped"})
    for taus in _flat(leaves, branch, {"tau": "Tau[5]"}).values():
        columns |= {f"tau{order + 1}": taus[:, order].copy() for order in range(5)}
    for field, leaf in _GROOMED.items():
        if f"{branch}.{leaf}" in leaves.by_name:
            columns[field] = _mass(ak.flatten(leaves.read(f"{branch}.{leaf}"))[:, 0])
    return columns


def _mass(vectors: ak.Array) -> NDArray[np.float32]:
    """The mass of each TLorentzVector."""
    squared = vectors["fE"] ** 2 - sum(vectors["fP", axis] ** 2 for axis in ("fX", "fY", "fZ"))
    return np.sqrt(np.maximum(ak.to_numpy(squared), 0.0)).astype(np.float32)  # type: ignore[no-any-return]


def _descending(pt: NDArray[Any], counts: NDArray[Any]) -> bool:
    event = np.repeat(np.arange(len(counts)), counts)
    return not np.any((pt[1:] > pt[:-1]) & (event[1:] == event[:-1]))


def _damaged(path: Path, symptom: str) -> UserError:
    return UserError(f"{path}: the ROOT file is cut short or damaged: {symptom}. Copy or make it again.")
