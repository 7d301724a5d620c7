"""Downloads with retries. Every byte is checked here, whatever the client claims."""

from __future__ import annotations

import asyncio
import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO
from urllib.parse import urlparse
from urllib.request import url2pathname

from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.lock import Package
from pants_gpu.fetch.store import creating

if TYPE_CHECKING:
    from rattler import Client

_ARCHIVE_LIMIT = 2**30
_TIMEOUT_SECONDS = 120


def load_rattler() -> None:
    """Importing it makes an HTTP client, whose Rust code panics if it has no certificates."""
    stderr = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            import rattler  # noqa: F401
    except BaseException as error:
        if "No CA certificates" not in str(error):
            raise
        raise GpuBuildError(
            "This machine has no CA certificates, which conda's client cannot start without.\n"
            "Install them, or name a file of them in $SSL_CERT_FILE or `[GLOBAL].ca_certs_path`."
        ) from None
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


@dataclass(frozen=True)
class Network:
    mirror: str | None = None
    retries: int = 3
    # Where wheels are looked for.
    indexes: Sequence[str] = ()
    find_links: Sequence[str] = ()

    def channel_url(self) -> str:
        from rattler import Channel

        return (self.mirror or Channel("conda-forge").base_url).rstrip("/")


class _Sink:
    """A file that hashes what it is given and refuses to outgrow a limit."""

    def __init__(self, file: BinaryIO, limit: int) -> None:
        self._file, self._limit = file, limit
        self.hash = hashlib.sha256()
        self.size = 0

    def write(self, data: bytes) -> int:
        self.size += len(data)
        if self.size > self._limit:
            raise ValueError(f"it is larger than {self._limit} bytes")
        self.hash.update(data)
        return self._file.write(data)


def _is_whole(sha256: str, path: Path) -> bool:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for block in iter(partial(file.read, 2**20), b""):
            digest.update(block)
    return digest.hexdigest() == sha256


def conda_client(timeout: int | None = None) -> Client:
    """It finds credentials as conda's own tools do: in ~/.netrc, among other places."""
    from rattler import Client
    from rattler.networking import AuthenticationMiddleware

    return Client([AuthenticationMiddleware()], timeout=timeout)


def download_package(package: Package, store: Path, network: Network) -> Path:
    def transfer(url: str, sink: _Sink) -> None:
        from rattler.package_streaming import download_to_writer

        # The client's timeout covers the whole transfer, so allow for 100 kB a second.
        timeout = _TIMEOUT_SECONDS + package.size // 100_000
        asyncio.run(download_to_writer(conda_client(timeout), url, sink))

    path = store / "archives" / f"{package.sha256}.{package.extension}"
    with creating(path, partial(_is_whole, package.sha256)) as fresh:
        if fresh:
            url = f"{network.channel_url()}/{package.subdir}/{package.file_name}"
            advice = "Check the network, the proxy variables and `[gpu].conda_mirror`."
            _download(url, transfer, fresh, package.sha256, package.size, network, advice)
    return path


def download_archive(
    url: str,
    sha256: str,
    store: Path,
    network: Network,
    advice: str = "Check the target's `url` and `sha256`, the network and the proxy variables.",
) -> Path:
    def transfer(url: str, sink: _Sink) -> None:
        import requests

        # The hash is of the file itself, so the server must not compress it on the way.
        headers = {"Accept-Encoding": "identity"}
        with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            shutil.copyfileobj(response.raw, sink)

    path = store / "archives" / sha256
    with creating(path, partial(_is_whole, sha256)) as fresh:
        if fresh:
            _download(url, transfer, fresh, sha256, None, network, advice)
    return path


def _download(
    url: str,
    transfer: Callable[[str, _Sink], None],
    path: Path,
    sha256: str,
    size: int | None,
    network: Network,
    advice: str,
) -> None:
    attempts = max(network.retries, 0) + 1
    for attempt in range(attempts):
        time.sleep(min(0.25 * (2**attempt - 1), 10))
        try:
            with path.open("wb") as file:
                sink = _Sink(file, size or _ARCHIVE_LIMIT)
                if url.startswith("file:"):
                    with open(url2pathname(urlparse(url).path), "rb") as local:
                        shutil.copyfileobj(local, sink)
                else:
                    transfer(url, sink)
        except Exception as error:  # The clients' errors share no narrower base.
            problem = str(error)
            continue
        if size is not None and sink.size != size:
            problem = f"it is truncated: {sink.size} of {size} bytes arrived"
        elif sink.hash.hexdigest() != sha256:
            problem = f"its SHA-256 is {sink.hash.hexdigest()}, and {sha256} was expected"
        else:
            return
    raise GpuBuildError(
        without_credentials(
            f"Cannot download {url} (attempts: {attempts}): {problem}.\n"
            f"Nothing of it was kept. {advice}"
        )
    )


def without_credentials(message: str) -> str:
    """Drops `user:password@`, and the `/t/<token>` of a private conda channel."""
    return re.sub(r"(?<=://)[^/\s]+@|/t/[^/\s]+(?=/)", "", message)
