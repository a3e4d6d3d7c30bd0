"""The built-in studies and templates."""
