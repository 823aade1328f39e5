class SetupError(RuntimeError):
    """Spark was started without the jar or a plugin. The message says what to add."""
