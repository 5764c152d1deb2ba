"""The errors that roombox raises. Each message names the cause and the remedy."""


class RoomboxError(Exception):
    """Base of every error that roombox raises."""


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
