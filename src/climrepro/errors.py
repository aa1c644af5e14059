"""The errors that users see as a message, without a traceback."""


class ClimreproError(Exception):
    """A fault in the input. The message names the place, the problem and the remedy."""


class ConfigError(ClimreproError):
    """The configuration is wrong."""


class DataError(ClimreproError):
    """A file or a member cannot be trusted."""


class NotAvailable(DataError):
    """The data are sound but do not hold what one result needs, so that result can be left out."""


class OutsideYears(NotAvailable):
    """The data do not reach the years that the config asks for."""
