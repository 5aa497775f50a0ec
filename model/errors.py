"""Errors that a user of the model can put right."""


class ModelError(Exception):
    """The message names the cause and the remedy."""


class EncoderError(ModelError):
    """An encoder cannot be found, read or run."""


class DeviceError(ModelError):
    """The device that was asked for is not there."""


class InputError(ModelError, ValueError):
    """An argument or some data cannot be used as it is."""
