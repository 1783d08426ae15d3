"""Opens the stores that the settings ask for."""

from pathlib import Path
from typing import NamedTuple

from scout_shared.settings import Settings
from scout_shared.store.base import Store


class Stores(NamedTuple):
    """On a laptop these are two files, so that a damaged cache can be thrown away without touching a corpus."""

    cache: Store
    durable: Store

    def close(self) -> None:
        self.cache.close()
        self.durable.close()


def home_folder(settings: Settings) -> Path:
    if settings.home:
        return settings.home
    from platformdirs import user_data_path  # not in the Lambda layer, where a home is always set

    return user_data_path("scout", appauthor=False)


def open_stores(settings: Settings) -> Stores:
    if settings.table:
        from scout_shared.store.dynamo import DynamoStore

        table = DynamoStore(settings.table)
        return Stores(table, table)

    from scout_shared.store.sqlite import SqliteStore

    home = home_folder(settings)
    return Stores(
        SqliteStore(home / "cache.sqlite3", disposable=True), SqliteStore(home / "corpora.sqlite3", disposable=False)
    )
