"""The errors that roombox raises. Each message names the cause and the remedy."""

from roombox.redaction import redact


class RoomboxError(Exception):
    """Base of every error that roombox raises. Its message holds no URL's password, wherever the URL was given."""

    def __init__(self, *messages: object) -> None:
        super().__init__(*(redact(message) if isinstance(message, str) else message for message in messages))


class InputError(RoomboxError):
    """A picture, source, file or argument cannot be used."""


class ModelError(RoomboxError):
    """A model is missing, damaged or not a roombox model."""


class BackendError(RoomboxError):
    """The chosen backend cannot run here."""


class OutputError(RoomboxError):
    """A result cannot be written where it was asked for."""


class ScaleError(RoomboxError):
    """Metres were asked of a room that has no scale."""
