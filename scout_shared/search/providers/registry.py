"""Every provider, in the order in which their results rank when all else is equal."""

from importlib import import_module
from typing import get_args

from scout_shared.search.provider import Provider
from scout_shared.settings import ProviderName

# The names are listed once, in the setting that accepts them. Each is a module of this package.
PROVIDERS: dict[str, Provider] = {
    name: import_module(f"{__package__}.{name}").PROVIDER for name in get_args(ProviderName)
}
