"""Built-in UFO models."""
