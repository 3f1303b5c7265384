"""Names the code that computes a stored result, so that none outlives a fix or an upgrade."""

import re
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from opihouse.files import digest


@cache
def code_version(*packages: str, libraries: tuple[str, ...] = ()) -> str:
    """Changes with any Python file of these packages or modules, and with the versions of the libraries."""
    return digest(*map(_source, packages), *map(_installed_version, libraries))


def product_version() -> str:
    """Changes with any code that a build runs, and with any library that opihouse requires."""
    libraries = {re.split(r"[^\w.-]", requirement)[0] for requirement in metadata.requires("opihouse") or ()}
    return code_version("opihouse", "opihouse_udfs", libraries=tuple(sorted(libraries)))


@cache
def _source(package: str) -> str:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(package)
    origin = Path(spec.origin)
    files = sorted(origin.parent.rglob("*.py")) if spec.submodule_search_locations else [origin]
    return digest(*((file.relative_to(origin.parent).as_posix(), file.read_bytes()) for file in files))


@cache
def _installed_version(library: str) -> str | None:
    with suppress(metadata.PackageNotFoundError):  # one of an extra
        return metadata.version(library)
    return None
