"""The Store on a laptop: one SQLite file in WAL mode, shared safely between processes."""

import contextlib
import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from scout_shared.store.base import (
    ABSENT,
    ConflictError,
    DamagedError,
    Record,
    StoreError,
    new_version,
    or_empty,
    pack,
    unpack,
)

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
MAX_CACHE_BYTES = 256 * 2**20
MAX_MEMORY_BYTES = 32 * 2**20

_BUSY_SECONDS = 10
_CLOSE_SECONDS = 0.2
_CREATION_SECONDS = 1.0  # how long a file that another process is creating may stay empty
_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS entries (
        grp TEXT NOT NULL, name TEXT NOT NULL, version TEXT NOT NULL, expires_at REAL, value NOT NULL,
        PRIMARY KEY (grp, name)
    );
    CREATE INDEX IF NOT EXISTS entries_by_expiry ON entries (expires_at) WHERE expires_at IS NOT NULL;
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""
_LIVE = "(expires_at IS NULL OR expires_at > ?)"
# Small entries go last: they are breakers and quota counters, and free almost nothing.
_EVICT = """
    DELETE FROM entries WHERE rowid IN (
        SELECT rowid FROM entries WHERE expires_at IS NOT NULL ORDER BY length(value) < 512, expires_at
        LIMIT 1 + (SELECT count(*) FROM entries) / 10
    )
"""


class SqliteStore:
    """A `disposable` file holds only caches: it is replaced when damaged, and by memory when unwritable."""

    def __init__(self, path: Path, *, disposable: bool, max_bytes: int = MAX_CACHE_BYTES) -> None:
        self.kind = "sqlite"
        self._path = path
        self._disposable = disposable
        self._max_bytes = max_bytes
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def get(self, group: str, name: str) -> Record | None:
        with self._session() as db:
            row = _live_row(db, group, name)
        return _record(*row) if row else None

    def put(self, group: str, name: str, value: bytes, *, ttl: float | None, expect: str | None = None) -> str:
        packed, version = pack(value), new_version()
        with self._writing() as db:
            if expect is not None and expect != (_live_row(db, group, name) or [ABSENT])[0]:
                raise ConflictError("another writer changed the value")
            expires_at = None if ttl is None else time.time() + ttl
            db.execute("REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", (group, name, version, expires_at, packed))
            self._make_room(db)
        return version

    def delete(self, group: str, name: str) -> None:
        with self._writing() as db:
            db.execute("DELETE FROM entries WHERE grp = ? AND name = ?", (group, name))

    def add(self, group: str, name: str, amount: int, *, ttl: float) -> int:
        with self._writing() as db:
            db.execute(
                "INSERT INTO entries VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT (grp, name) DO UPDATE SET value = value + excluded.value, version = excluded.version",
                (group, name, new_version(), time.time() + ttl, amount),
            )
            return int(db.execute("SELECT value FROM entries WHERE grp = ? AND name = ?", (group, name)).fetchone()[0])

    def list(self, group: str, prefix: str = "") -> dict[str, Record]:
        query = f"SELECT name, version, value FROM entries WHERE grp = ? AND name BETWEEN ? AND ? AND {_LIVE}"
        with self._session() as db:
            rows = db.execute(f"{query} ORDER BY name", (group, prefix, f"{prefix}\U0010ffff", time.time())).fetchall()
        return {name: or_empty(partial(_record, version, value)) for name, version, value in rows}

    def close(self) -> None:
        """Does not wait for a call that its caller has abandoned. The connection then closes with the process."""
        if self._lock.acquire(timeout=_CLOSE_SECONDS):
            self._disconnect()
            self._lock.release()

    @contextlib.contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._session() as db, db:
            db.execute("BEGIN IMMEDIATE")
            db.execute("DELETE FROM entries WHERE expires_at <= ?", (time.time(),))
            yield db

    @contextlib.contextmanager
    def _session(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._connection = self._connection or self._connect()
                yield self._connection
            except (sqlite3.Error, OSError) as error:
                if self._disposable and _is_damage(error):
                    self._discard()
                if self._connection and _is_damage(error):  # one page of a file that opens
                    raise DamagedError(f"{self._path}: {error}", ABSENT) from None
                raise StoreError(f"{self._path}: {error}") from None

    def _connect(self) -> sqlite3.Connection:
        try:
            return _open_file(self._path, durable=not self._disposable)
        except (sqlite3.Error, OSError) as error:
            if not self._disposable or _is_busy(error):
                raise
            if _is_damage(error):
                self._discard()
                return _open_file(self._path, durable=False)
            logger.warning("Caching in memory only, since %s cannot be written: %s", self._path, error)
        self.kind, self._max_bytes = "memory", min(self._max_bytes, MAX_MEMORY_BYTES)
        db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        db.executescript(_SCHEMA)
        return db

    def _make_room(self, db: sqlite3.Connection) -> None:
        used = "SELECT (page_count - freelist_count) * page_size "
        used += "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        while self._disposable and db.execute(used).fetchone()[0] > self._max_bytes and db.execute(_EVICT).rowcount:
            pass

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _discard(self) -> None:
        logger.warning("Replacing the damaged cache %s", self._path)
        self._disconnect()
        for suffix in ("", "-wal", "-shm"):
            with contextlib.suppress(OSError):
                Path(f"{self._path}{suffix}").unlink()


def _open_file(path: Path, *, durable: bool) -> sqlite3.Connection:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if durable:
        _refuse_emptied(path)
    is_new = not path.exists()
    db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        found = db.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT_VERSION:
            raise sqlite3.NotSupportedError(f"format {found} was written by a newer Scout; upgrade to open it")
        _switch_to_wal(db)
        db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        if durable:
            db.execute("PRAGMA secure_delete = ON")  # or removed text would stay in the file's free pages
        if found < FORMAT_VERSION or not durable:  # writing shows at once whether a cache is read-only
            db.executescript(_SCHEMA)
    except BaseException:
        db.close()
        if is_new and _is_empty(path):  # as on a full disk
            path.unlink()
        raise
    return db


def _refuse_emptied(path: Path) -> None:
    """SQLite would take an empty file for a new database, which would hide that its contents are lost."""
    give_up_at = time.monotonic() + _CREATION_SECONDS
    while _is_empty(path):
        if time.monotonic() > give_up_at:
            raise sqlite3.DatabaseError(
                "the file has been emptied; restore it from a backup, or delete it to start anew"
            )
        time.sleep(0.05)


def _is_empty(path: Path) -> bool:
    return path.is_file() and not path.stat().st_size


def _switch_to_wal(db: sqlite3.Connection) -> None:
    """SQLite's busy timeout does not cover this step, which two new processes can race for."""
    give_up_at = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not _is_busy(error) or time.monotonic() > give_up_at:
                raise
            time.sleep(0.01)


def _live_row(db: sqlite3.Connection, group: str, name: str) -> tuple[str, bytes | int] | None:
    query = f"SELECT version, value FROM entries WHERE grp = ? AND name = ? AND {_LIVE}"
    row: tuple[str, bytes | int] | None = db.execute(query, (group, name, time.time())).fetchone()
    return row


def _record(version: str, value: bytes | int) -> Record:
    return unpack(value, version) if isinstance(value, bytes) else Record(str(value).encode(), version)


def _is_damage(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def _is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
