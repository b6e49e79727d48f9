# SPDX-License-Identifier: GPL-2.0
"""Fetch Debian packages without touching the host's own apt state."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import cache
from .host import Failure, run

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
# Mirrors drop a package soon after its successor appears.
INDEX_LIFETIME_SECONDS = 3600

_CONFIGURATION = """\
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Architectures;
#clear APT::Default-Release;
APT::Architecture "{architecture}";
APT::Architectures {{ "{architecture}"; }};
APT::Install-Recommends "false";
APT::Sandbox::User "root";
Acquire::Languages "none";
Acquire::Retries "3";
Dir::State "{state}";
Dir::State::status "{state}/status";
Dir::Cache "{state}";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Etc::SourceList "{state}/sources.list";
Dir::Etc::SourceParts "{state}/empty";
Dir::Etc::Preferences "{state}/status";
Dir::Etc::PreferencesParts "{state}/empty";
"""


def _host_mirror(label: str) -> str | None:
    mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)",
                  f"Label: {label}").split()
    return mirrors[0] if mirrors else None


@dataclass(frozen=True)
class Archive:
    """One Debian release for one architecture."""

    suite: str
    architecture: str

    def _sources(self) -> str:
        mirror = os.environ.get("SCHEDFLOW_MIRROR") or _host_mirror("Debian")
        if not mirror:
            raise Failure("apt knows no Debian mirror; on Debian, run apt-get "
                          "update; elsewhere, set SCHEDFLOW_MIRROR to the "
                          "address of one")
        if not KEYRING.exists():
            raise Failure(f"{KEYRING} is missing; run scripts/setup")
        sources = [(mirror, self.suite)]
        if security := _host_mirror("Debian-Security"):
            sources.append((security, f"{self.suite}-security"))
        if self.suite == "trixie":
            sources.append((mirror, "trixie-backports"))
        return "".join(f"deb [signed-by={KEYRING}] {uri} {suite} main\n"
                       for uri, suite in sources)

    @contextmanager
    def _state(self) -> Iterator[Path]:
        """Lock our apt state, in which nothing counts as installed."""
        name = f"{self.suite}-{self.architecture}"
        state = cache.folder(f"apt/{name}")
        with cache.locked(f"apt-{name}"):
            stamp = state / "updated"
            if (not stamp.exists() or time.time() - stamp.stat().st_mtime
                    > INDEX_LIFETIME_SECONDS):
                for needed in "lists/partial", "archives/partial", "empty":
                    (state / needed).mkdir(parents=True, exist_ok=True)
                (state / "status").touch()
                (state / "sources.list").write_text(self._sources())
                (state / "apt.conf").write_text(_CONFIGURATION.format(
                    state=state, architecture=self.architecture))
                run("apt-get", "-c", state / "apt.conf", "-qq", "update",
                    "--error-on=any")
                stamp.touch()
            yield state

    def dependencies(self, package: str) -> list[str]:
        """Name the packages that one needs directly."""
        with self._state() as state:
            record = run("apt-cache", "-c", state / "apt.conf", "show",
                         "--no-all-versions", package)
        line = re.search(r"^Depends: (.*)", record, re.MULTILINE)
        return re.findall(r"(?:^|, )([^\s,:]+)", line[1]) if line else []

    def fetch(self, packages: Sequence[str],
              with_dependencies: bool = False) -> list[Path]:
        """Download packages, each NAME or NAME/SUITE; return the files."""
        with self._state() as state:
            apt_get = ("apt-get", "-c", state / "apt.conf", "-qq")
            if with_dependencies:
                plan = run(*apt_get, "--simulate", "install", *packages)
                packages = [f"{name}={version}" for name, version in
                            re.findall(r"^Inst (\S+) \((\S+)", plan,
                                       re.MULTILINE)]
            # apt lists only the files that its current folder lacks.
            listing = run(*apt_get, "--print-uris", "download", *packages,
                          cwd=state / "empty")
            run(*apt_get, "download", *packages, cwd=state / "archives")
            return [state / "archives" / line.split()[1]
                    for line in listing.splitlines()]


def unpack(packages: Sequence[Path], target: Path,
           tar_options: Sequence[str] = ()) -> None:
    """Extract packages' files, following /lib and its like into /usr."""
    script = ('deb=$1; shift; dpkg-deb --fsys-tarfile "$deb" | tar -x '
              '--keep-directory-symlink --no-same-owner "$@"')
    for package in packages:
        run("bash", "-o", "pipefail", "-c", script, "unpack", package,
            "-C", target, *tar_options)
