"""The file in which a sweep keeps its finished rows: SQLite, so that a kill cannot tear a row."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from os import PathLike
from typing import Any

from ..errors import InputError

Row = dict[str, Any]

VERSION = 1
_APPLICATION = int.from_bytes(b"srlb")
_SECONDS_TO_WAIT_FOR_A_LOCK = 60


class Store:
    """Rows as JSON, each under the fingerprint of everything that it depends on."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, key: str) -> Row | None:
        found = self._database.execute("SELECT row FROM rows WHERE key = ?", (key,)).fetchone()
        return json.loads(found[0]) if found else None

    def put(self, key: str, row: Row) -> None:
        self._database.execute("INSERT OR REPLACE INTO rows VALUES (?, ?)", (key, json.dumps(row)))


@contextmanager
def open_store(path: str | PathLike[str] | None) -> Iterator[Store]:
    """Open or create a store. Without a path it lives in memory. Any other file is left untouched."""
    try:
        connection = sqlite3.connect(path or ":memory:", _SECONDS_TO_WAIT_FOR_A_LOCK, isolation_level=None)
        with closing(connection) as database:
            _prepare(database, path)
            yield Store(database)
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be used as a sweep's store: {error}.") from None


def _prepare(database: sqlite3.Connection, path: object) -> None:
    database.execute("BEGIN IMMEDIATE")
    application, version, tables = database.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not (application or tables):
        database.execute("CREATE TABLE rows (key TEXT PRIMARY KEY, row TEXT NOT NULL)")
        database.execute(f"PRAGMA application_id = {_APPLICATION}")
        database.execute(f"PRAGMA user_version = {VERSION}")
    elif application != _APPLICATION:
        raise InputError(f"{path} is another program's database, not a sweep's store.")
    elif version != VERSION:
        raise InputError(f"{path} is a store of version {version}, and this srlab reads version {VERSION}.")
    database.execute("COMMIT")
