"""The errors that users see. Each message is one line that names the cause."""


class DaskbgiError(Exception):
    """Base of all errors that daskbgi raises on purpose."""

    exit_code = 1


class InputError(DaskbgiError):
    """The footage is missing, unreadable, past a limit or not from a fixed camera."""


class EmptyWindow(InputError):
    """Nothing was recorded between the start and the end."""


class UsageError(DaskbgiError, ValueError):
    """An option, a parameter or a pipeline file is wrong."""

    exit_code = 2


class SetupError(DaskbgiError):
    """Nothing could run: there is no cluster, or no place for the output or the scratch data."""

    exit_code = 3


class Unreadable(Exception):
    """One file gives no picture. The message is the reason, without the file's name."""
