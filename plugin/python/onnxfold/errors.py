"""The exceptions that onnxfold raises. After any of them, the input and an existing output are as they were."""

from .report import Report


class OnnxfoldError(Exception):
    """The base of all the others."""


class InputError(OnnxfoldError, ValueError):
    """The model or an option is wrong."""


class FileError(OnnxfoldError, OSError):
    """A file could not be read or written."""


class PluginError(OnnxfoldError):
    """A plugin could not be loaded, failed, or made an invalid edit."""


class InvalidNodeError(OnnxfoldError):
    """`strict` is set, and a node is invalid."""


class UnmetError(OnnxfoldError):
    """The result would not meet a condition, such as `require_static`."""


class VerificationError(OnnxfoldError):
    """`verify` is set, and did not pass. `report.verification` has the details."""

    report: Report


class MismatchError(VerificationError):
    """The result's outputs differ from the original's."""


class NotComparedError(VerificationError):
    """Nothing could be compared."""
