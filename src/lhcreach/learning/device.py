"""The random numbers, the memory and the failures of the device that trains."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from lhcreach.errors import ToolError


@contextmanager
def seeded(device: torch.device, seed: int) -> Iterator[None]:
    """The caller's random numbers and the GPU's memory are given back afterwards."""
    gpus = [device] * (device.type == "cuda")
    try:
        with torch.random.fork_rng(gpus):
            torch.default_generator.manual_seed(seed)
            if gpus:
                torch.cuda.manual_seed(seed)
            yield
        torch.cuda.empty_cache()
    except RuntimeError as error:
        if not (gpus and "CUDA" in str(error).upper()):
            raise
        raise ToolError(
            f"The GPU failed: {str(error).splitlines()[0].split('. ')[0]}. Run again with fewer --workers, "
            "or on the CPU by setting CUDA_VISIBLE_DEVICES to nothing."
        ) from error
