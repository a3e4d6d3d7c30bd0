"""The event table, readers, normalisation and the Parquet store."""

from lhcreach.events.sample import read_events, read_sample

__all__ = ["read_events", "read_sample"]
