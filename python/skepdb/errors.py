"""The exceptions of DB-API 2.0, and which of Skep's error codes each stands for."""


class Warning(UserWarning):
    """A statement's warning, such as of a field that did not parse. It goes to `warnings.warn`."""


class Error(Exception):
    """`code` is Hive's error number where it has one, and else Skep's; see docs/python.md."""

    def __init__(self, message: str, code: int | None = None, sqlstate: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.sqlstate = sqlstate


class InterfaceError(Error):
    """The package was misused, as by fetching from a closed cursor."""


class DatabaseError(Error):
    """A statement failed."""


class DataError(DatabaseError):
    """A value cannot be computed, converted or stored."""


class OperationalError(DatabaseError):
    """Storage or the catalog failed, a limit was reached, or the statement was cancelled."""


class IntegrityError(DatabaseError):
    """A constraint was broken."""


class InternalError(DatabaseError):
    """A fault in Skep."""


class ProgrammingError(DatabaseError):
    """The statement is wrong: its syntax, names, types or parameters."""


class NotSupportedError(DatabaseError):
    """Skep cannot do this."""


_FIRST_OWN_CODE = 50000
_CLASSES: dict[int, type[DatabaseError]] = {
    10263: OperationalError,  # the transaction was aborted
    10307: OperationalError,  # a lock timed out
    20011: IntegrityError,
    50001: ProgrammingError,  # syntax
    50002: NotSupportedError,
    50003: DataError,
    50005: DataError,  # a file does not match its table
    50012: ProgrammingError,  # a setting
    50015: IntegrityError,  # MERGE matched a row twice
    50016: ProgrammingError,  # the state of the transaction
    50099: InternalError,
}


def from_code(code: int, sqlstate: str, message: str) -> DatabaseError:
    usual = ProgrammingError if code < _FIRST_OWN_CODE else OperationalError
    return _CLASSES.get(code, usual)(message, code, sqlstate)
