"""The one error that is the user's to fix."""


class InputError(ValueError):
    """Bad data, settings or arguments. The message names the cause and, where it can, the fix."""
