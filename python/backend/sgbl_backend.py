"""Builds the Python package with CMake (PEP 517), with nothing for pip to fetch.

pip's `--config-settings build-dir=FOLDER` builds in a folder that is kept. CMake reads its usual
variables, such as CMAKE_PREFIX_PATH, and CMAKE_ARGS holds more options for it.
"""

import base64
import hashlib
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

Settings = Mapping[str, str] | None

PROJECT = tomllib.loads(Path("pyproject.toml").read_text())["project"]
VERSION = re.findall(r"project\(sgbl VERSION (\S+)", Path("CMakeLists.txt").read_text())[0]
NAME = f"sgbl-{VERSION}"

# The library is loaded by ctypes, so one wheel serves every Python.
TAG = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())

# Jupyter puts its own interpreter in place of "python".
KERNEL = {
    "argv": ["python", "-m", "sgbl.kernel", "run", "-f", "{connection_file}"],
    "display_name": "sgbl (Lua)",
    "language": "lua",
}

SOURCES = ["cmake", "docs", "examples", "include", "lua", "python", "scripts", "src"]
TOP_FILES = ["CHANGELOG.md", "CMakeLists.txt", "LICENSE", "NOTICE", "README.md", "pyproject.toml"]
ADVICE = "on Debian, scripts/setup installs what the build needs; docs/install.md has the list"


def _metadata() -> str:
    lines = [
        "Metadata-Version: 2.4",
        "Name: sgbl",
        f"Version: {VERSION}",
        f"Summary: {PROJECT['description']}",
        f"License-Expression: {PROJECT['license']}",
        *(f"License-File: {name}" for name in PROJECT["license-files"]),
        f"Requires-Python: {PROJECT['requires-python']}",
        *(f"Requires-Dist: {need}" for need in PROJECT["dependencies"]),
    ]
    for extra, needs in PROJECT["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += (f'Requires-Dist: {need}; extra == "{extra}"' for need in needs)
    return "\n".join(lines) + "\n"


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            yield path


def _build(folder: str) -> Path:
    """Returns the folder that holds the built package."""
    if not shutil.which("cmake"):
        raise SystemExit(f"sgbl: there is no cmake; {ADVICE}")
    options = ["-DSGBL_GUEST=ON", *shlex.split(os.environ.get("CMAKE_ARGS", ""))]
    if not Path(folder, "CMakeCache.txt").exists():
        options += "-DSGBL_PROGRAM=OFF", "-DSGBL_MPI=OFF", "-DBUILD_TESTING=OFF"
    environment = {"CMAKE_GENERATOR": "Ninja", **os.environ}
    if subprocess.call(["cmake", "-S", ".", "-B", folder, *options], env=environment) != 0:
        raise SystemExit(f"sgbl: CMake failed, as it says above; {ADVICE}")
    cores = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    subprocess.check_call(["cmake", "--build", folder, "--target", "sgbl_guest", "-j", cores])
    return Path(folder, "python").absolute()


def _write_wheel(directory: str, files: dict[str, bytes]) -> str:
    info = f"{NAME}.dist-info"
    files[f"{info}/METADATA"] = _metadata().encode()
    files[f"{NAME}.data/data/share/jupyter/kernels/sgbl/kernel.json"] = json.dumps(KERNEL).encode()
    about = f"Wheel-Version: 1.0\nGenerator: sgbl\nRoot-Is-Purelib: false\nTag: {TAG}\n"
    files[f"{info}/WHEEL"] = about.encode()
    for name in PROJECT["license-files"]:
        files[f"{info}/licenses/{name}"] = Path(name).read_bytes()
    record = ""
    for name, contents in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=")
        record += f"{name},sha256={digest.decode()},{len(contents)}\n"
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    wheel = f"{NAME}-{TAG}.whl"
    with zipfile.ZipFile(Path(directory, wheel), "w") as archive:
        for name, contents in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    return wheel


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        built = _build((config_settings or {}).get("build-dir", scratch))
        files = {"sgbl/sgbl_guest.so": (built / "sgbl/sgbl_guest.so").read_bytes()}
    for path in _files_in(Path("python/sgbl")):
        files[str(path.relative_to("python"))] = path.read_bytes()
    return _write_wheel(wheel_directory, files)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    built = _build((config_settings or {}).get("build-dir", "build-python"))
    return _write_wheel(wheel_directory, {"sgbl.pth": os.fsencode(built) + b"\n"})


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    sdist, metadata = f"{NAME}.tar.gz", _metadata().encode()
    with tarfile.open(Path(sdist_directory, sdist), "w:gz") as archive:
        for path in [*TOP_FILES, *(path for name in SOURCES for path in _files_in(Path(name)))]:
            archive.add(str(path), f"{NAME}/{path}")
        entry = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata))
    return sdist
