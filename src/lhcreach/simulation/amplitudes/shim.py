"""A small generated Fortran loop that runs a table of HELAS calls over a batch of events."""

import ctypes
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lhcreach.errors import UserError
from lhcreach.records.arrays import Floats
from lhcreach.simulation.amplitudes.expansion import Node
from lhcreach.simulation.programs import Job

WIDTH = 10
"""Integers in a row of the table: the routine, the result, the couplings, the reals, then the inputs."""
SOURCE = """\
subroutine run(events, legs, rows, links, outputs, p, table, c, r, link, factor, w, flows) bind(c)
  use iso_c_binding
  integer(c_int), value :: events, legs, rows, links, outputs
  integer(c_int) :: table({width}, rows), link(2, links), e, i
  real(c_double) :: p(0:3, 0:legs - 1, events), r(0:*)
  complex(c_double_complex) :: c(0:*), factor(links), w(0:*), flows(0:outputs - 1, events)
  do e = 1, events
    do i = 1, rows
      associate (t => table(:, i))
      select case (t(1))
{cases}
      end select
      end associate
    end do
    do i = 1, links
      flows(link(1, i), e) = flows(link(1, i), e) + factor(i) * w(link(2, i))
    end do
  end do
end subroutine
"""


class Signature(NamedTuple):
    routine: str
    inputs: int
    couplings: int
    reals: int

    @classmethod
    def of(cls, node: Node) -> "Signature":
        return cls(node.routine, len(node.inputs), len(node.couplings), len(node.reals))

    def call(self) -> str:
        """An external wavefunction's row holds its leg, helicity and flow in place of inputs."""
        reals = [f"r(t(4) + {n})" for n in range(self.reals)]
        if self.inputs:
            waves = (f"w(t({5 + n}))" for n in range(self.inputs))
            arguments = [*waves, *(f"c(t(3) + {n})" for n in range(self.couplings)), *reals]
        else:
            arguments = ["p(0, t(5), e)", *reals, *(["t(6)"] if reals else []), "t(7)"]
        return f"call {self.routine}({', '.join(arguments)}, w(t(2)))"


@dataclass(frozen=True)
class Table:
    """What the loop needs for one subprocess."""

    rows: NDArray[np.int32]
    """(calls, WIDTH)."""
    couplings: NDArray[np.complex128]
    reals: Floats
    links: NDArray[np.int32]
    """(links, 2): the output that a link adds to, and where its amplitude lies in the workspace."""
    factors: NDArray[np.complex128]
    workspace: int
    shape: tuple[int, ...]
    """Of one event's outputs."""

    def arrays(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def compile_shim(signatures: Sequence[Signature], routines: Path, job: Job, library: Path) -> None:
    """Builds the loop together with the routines that MadGraph wrote."""
    cases = "\n".join(
        f"      case ({n})\n        {signature.call()}" for n, signature in enumerate(signatures)
    )
    (job.folder / "shim.f90").write_text(SOURCE.format(width=WIDTH, cases=cases))
    helas = "".join(path.read_text() for path in sorted(routines.glob("*.f")))
    if re.search(r"(?im)^\s+include\s+'\.\./MODEL", helas):
        raise UserError(
            "Polynomial weights cannot be made for a model with form factors or custom propagators."
        )
    (job.folder / "helas.f").write_text(helas)
    flags = ["-O3", "-fcx-limited-range", "-std=legacy", "-w", "-fPIC", "-shared", "-Wl,-Bsymbolic"]
    flags += ["-ffree-line-length-none", "-ffixed-line-length-132", "-fno-semantic-interposition"]
    job.run([job.environment.get("FC", "gfortran"), *flags, "shim.f90", "helas.f", "-o", "shim.so"])
    shutil.copy(job.folder / "shim.so", library)


def run_table(
    library: Path, table: Table, momenta: Floats
) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
    """The outputs (events, *table.shape) for momenta (events, legs, 4), and the last event's workspace."""
    outputs = np.zeros((len(momenta), *table.shape), np.complex128)
    workspace = np.zeros(table.workspace, np.complex128)
    sizes = (*momenta.shape[:2], len(table.rows), len(table.links), int(np.prod(table.shape)))
    inputs = (momenta, table.rows, table.couplings, table.reals, table.links, table.factors)
    arrays = [*map(np.ascontiguousarray, inputs), workspace, outputs]
    ctypes.CDLL(str(library)).run(*sizes, *(array.ctypes.data_as(ctypes.c_void_p) for array in arrays))
    return outputs, workspace
