"""Results on disk, each under a key of exactly what determines it."""

from lhcreach.cache.entries import Cache
from lhcreach.cache.keys import code_digest, derived_seed, digest, file_digest

__all__ = ["Cache", "code_digest", "derived_seed", "digest", "file_digest"]
