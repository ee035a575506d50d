"""The errors that bad input raises."""


class FewboxError(Exception):
    """Bad input. The message is one line that names the file and the cause."""


class ArgumentError(FewboxError, ValueError):
    """A call's argument is of the wrong type, shape or range."""
