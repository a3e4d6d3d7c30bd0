"""The event table, readers, normalisation and the Parquet store."""
