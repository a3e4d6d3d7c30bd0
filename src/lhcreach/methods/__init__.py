"""From events to bins to yields."""
