"""Finds wheels in the indexes that `[python-repos]` names. Only the wheel itself is taken."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlparse
from urllib.request import url2pathname

from pants_gpu.errors import GpuBuildError
from pants_gpu.fetch.download import Network, download_archive, without_credentials
from pants_gpu.fetch.solve import NotInChannel

_MACHINES = {"linux-64": "x86_64", "linux-aarch64": "aarch64"}
_ADVICE = "Check `[python-repos]`, the network and the proxy variables."


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[dict[str, str | None]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found += [dict(attrs)] if tag == "a" else []


def _listed(page: str, network: Network) -> Iterator[tuple[str, bool]]:
    """Each file's address on a page or in a directory, and whether it is withdrawn."""
    import requests

    if urlparse(page).scheme in ("", "file"):
        directory = Path(url2pathname(urlparse(page).path))
        yield from ((path.resolve().as_uri(), False) for path in sorted(directory.glob("*.whl")))
        return
    with requests.Session() as session:
        session.mount(page, requests.adapters.HTTPAdapter(max_retries=max(network.retries, 0)))
        try:
            response = session.get(page, headers={"Accept": "text/html"}, timeout=120)
            if response.status_code == 404:
                return
            response.raise_for_status()
        except requests.RequestException as error:
            raise GpuBuildError(
                without_credentials(f"Cannot read {page}: {error}.\n{_ADVICE}")
            ) from None
    links = _Links()
    links.feed(response.text)
    for link in links.found:
        yield urljoin(response.url, link.get("href") or ""), "data-yanked" in link


def _wheels(project: str, network: Network) -> Iterator[tuple[str, str, bool]]:
    """Each one's file name, its address, and whether it is withdrawn."""

    def normal(name: str) -> str:
        return re.sub(r"[-_.]+", "-", name).lower()

    pages = [f"{index.rstrip('/')}/{normal(project)}/" for index in network.indexes]
    for page in (*network.find_links, *pages):
        for url, is_yanked in _listed(page, network):
            file = unquote(urlparse(url).path.rpartition("/")[2])
            if file.endswith(".whl") and normal(file.partition("-")[0]) == normal(project):
                yield file, url, is_yanked


def _fits(tag: str, platform: str) -> bool:
    glibc = re.fullmatch(rf"(?:many)?linux(?:\d*|_2_(\d+))_{_MACHINES.get(platform, '-')}", tag)
    return tag == "any" or bool(glibc and int(glibc[1] or 0) <= 28)


def choose_wheel(spec: str, platform: str, network: Network) -> tuple[str, str]:
    """The file name and hash of the newest that fits. Headers are the same for every Python."""
    from packaging.requirements import InvalidRequirement, Requirement
    from packaging.utils import InvalidWheelFilename, parse_wheel_filename
    from packaging.version import InvalidVersion

    try:
        wanted = Requirement(spec)
    except InvalidRequirement as error:
        raise GpuBuildError(
            f"`{spec}` is not a requirement such as `numpy==2.2.0`: {error}"
        ) from None
    offers = []
    for file, url, is_yanked in _wheels(wanted.name, network):
        try:
            _, version, _, tags = parse_wheel_filename(file)
        except (InvalidWheelFilename, InvalidVersion):
            continue
        fitting = [tag for tag in tags if _fits(tag.platform, platform)]
        usual = any(re.fullmatch(r"none|abi3|cp\d+", tag.abi) for tag in fitting)
        offers += [(version, usual, file, url)] if fitting and not is_yanked else []
    allowed = set(wanted.specifier.filter(offer[0] for offer in offers))
    if not allowed:
        known = ", ".join(map(str, sorted({offer[0] for offer in offers})[-8:])) or "none"
        raise NotInChannel(f"No index has a wheel of `{spec}` for {platform}. The newest: {known}.")
    *_, file, url = max(offer for offer in offers if offer[0] in allowed)
    if url.startswith("file:"):
        return file, hashlib.sha256(Path(url2pathname(urlparse(url).path)).read_bytes()).hexdigest()
    if not (said := re.fullmatch(r"sha256=([0-9a-f]{64})", urldefrag(url).fragment)):
        raise GpuBuildError(f"The index gives no SHA-256 for {file}. Use `url` and `sha256`.")
    return file, said[1]


def download_wheel(file: str, sha256: str, store: Path, network: Network) -> Path:
    for name, url, _ in _wheels(file.partition("-")[0], network):
        if name == file:
            return download_archive(urldefrag(url).url, sha256, store, network, _ADVICE)
    raise GpuBuildError(f"No index has {file}.\n{_ADVICE} Or run `pants gpu-lock`.")
