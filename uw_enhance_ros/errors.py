"""Errors whose message is a sentence for the user."""


class EnhanceError(Exception):
    """Something the user can put right; commands print it without a traceback."""


class SettingError(EnhanceError, ValueError):
    """A setting is unknown or has a value it cannot take."""


class WeightsError(EnhanceError):
    """A weights file is missing, broken or made for something else."""


class FrameError(EnhanceError, ValueError):
    """A frame cannot be turned into a picture."""


class ModelError(EnhanceError):
    """A model failed on one frame."""


class DeviceError(EnhanceError):
    """The GPU is missing or has stopped working."""


class DataError(EnhanceError):
    """A folder of pictures cannot be used for training or measuring."""


class MediaError(EnhanceError):
    """A recording or picture cannot be read or written."""

    def __init__(self, path: object, cause: object) -> None:
        self.path, self.cause = path, str(getattr(cause, "strerror", None) or cause)
        super().__init__(f"{path}: {self.cause}")

    def __reduce__(self) -> tuple[type, tuple[object, str]]:
        """So that it can come back from a worker's process."""
        return type(self), (self.path, self.cause)
