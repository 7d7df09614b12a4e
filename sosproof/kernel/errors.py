"""The ways in which an input is refused."""


class SosproofError(Exception):
    """A refusal whose message names the cause and the place."""


class InputError(SosproofError, ValueError):
    """The input cannot be used (exit status 2)."""


class LimitExceeded(InputError):
    """The input asks for more than a stated limit allows (exit status 2)."""


class InvalidCertificate(SosproofError):
    """A certificate is well formed, but a step of its proof fails (exit status 1)."""
