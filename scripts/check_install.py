"""Installs kiln in each supported way, outside the checkout, and runs k-means from each.

It builds a copy of the working tree. CXX, CXXFLAGS and CMAKE_BUILD_TYPE choose how. The builds
have equal relative paths and flags, so that with ccache the library is compiled only once.
"""

import argparse
import json
import math
import os
import random
import re
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import tomllib
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CLUSTERS = 5
# Precompiled headers hold absolute paths, and only a wheel would have LTO.
SHARED_OPTIONS = ("-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON", "-DKILN_LTO=OFF")
# What a machine has if it has Python and the C++ runtime.
BASE_LIBRARY = re.compile(r"lib(c|m|gcc_s|stdc\+\+|z|zstd|bz2|crypto)\.so")
# Where the .deb must name a package whose name starts so.
DEB_FIELDS = {
    "Depends": ("libllvm19", "libsleef", "libfmt", "libzip"),
    "Recommends": ("libfftw3", "libclblast", "libgfortran", "ocl-icd-libopencl"),
    "Suggests": ("libopenmpi",),
}
# The solution is (1, 2), and the sine of so large a number is left to SLEEF.
USE_CARRIED_LIBRARIES = """
import math, kiln
x = kiln.linalg.solve(kiln.asarray([[3.0, 1.0], [1.0, 2.0]]), kiln.asarray([5.0, 5.0]))
assert kiln.allclose(x, kiln.asarray([1.0, 2.0])), x
assert math.isclose(float(kiln.sin(kiln.asarray([1e15]))[0]), math.sin(1e15))
"""

Point = list[float]


class CheckError(Exception):
    """A route does not work."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise CheckError(complaint)


def reference_kmeans(points: list[Point]) -> tuple[float, list[int]]:
    """The inertia and the clusters' sizes, worked out without kiln."""
    centers = points[:CLUSTERS]
    while True:
        clusters: list[list[Point]] = [[] for _ in centers]
        inertia = 0.0
        for point in points:
            distance, label = min((math.dist(point, at), i) for i, at in enumerate(centers))
            clusters[label].append(point)
            inertia += distance**2
        means = [[sum(axis) / len(rows) for axis in zip(*rows, strict=True)] for rows in clusters]
        if means == centers:
            return inertia, [len(rows) for rows in clusters]
        centers = means


def save_npy(path: Path, points: list[Point]) -> None:
    fields = {"descr": "<f8", "fortran_order": False, "shape": (len(points), len(points[0]))}
    header = f"{fields!s:117}\n".encode()
    values = b"".join(struct.pack("<d", value) for point in points for value in point)
    path.write_bytes(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + values)


def environment_for(folder: Path, jobs: int) -> dict[str, str]:
    """This process's environment, less whatever could lead to another kiln."""
    dropped = re.compile(r"KILN_.*|MAKE.*|GIT_.*|PYTHONPATH|LD_LIBRARY_PATH|CMAKE_PREFIX_PATH")
    environment = {name: text for name, text in os.environ.items() if not dropped.fullmatch(name)}
    build_type = environment.setdefault("CMAKE_BUILD_TYPE", "Release")
    # Otherwise pip's builds call the same compiler by another name.
    environment.setdefault("CXX", "c++")
    if shutil.which("ccache"):
        environment["CMAKE_CXX_COMPILER_LAUNCHER"] = "ccache"
    return environment | {
        "CCACHE_BASEDIR": str(folder),
        "CCACHE_NOHASHDIR": "1",
        "CMAKE_ARGS": shlex.join(SHARED_OPTIONS),
        "CMAKE_BUILD_PARALLEL_LEVEL": str(jobs),
        # Unlike Ninja, make compiles a subproject from that project's own build folder.
        "CMAKE_GENERATOR": "Unix Makefiles",
        "KILN_DEVICE": "cpu",
        "SKBUILD_BUILD_DIR": "build",
        "SKBUILD_CMAKE_BUILD_TYPE": build_type,
        # pip then clones to the same depth as the other routes.
        "TMPDIR": str(folder),
    }


class Workspace:
    """A scratch folder, with what several routes share, each made on first use."""

    def __init__(self, folder: Path, jobs: int) -> None:
        self.folder = folder
        self.environment = environment_for(folder, jobs)
        generator = random.Random(1)
        points = [[generator.gauss(row % 3, 1) for _ in range(4)] for row in range(500)]
        self.points = folder / "points.npy"
        save_npy(self.points, points)
        self.expected = reference_kmeans(points)
        self.project = shutil.copytree(ROOT / "tests/package/kmeans", folder / "project")
        for name in (
            "examples/kmeans.cpp",
            "examples/kmeans.py",
            "tests/package/dist_consumer.cpp",
        ):
            shutil.copy(ROOT / name, self.project)

    def run(self, *command: str | Path, **variables: str) -> str:
        environment = self.environment | variables
        result = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )
        output = (result.stdout + result.stderr)[-6000:]
        require(result.returncode == 0, f"{shlex.join(map(str, command))} failed:\n{output}")
        return result.stdout

    def check_kmeans(self, *program: str | Path) -> None:
        cache = tempfile.mkdtemp(dir=self.folder)
        output = self.run(*program, self.points, str(CLUSTERS), KILN_CACHE_DIR=cache)
        inertia, sizes = self.expected
        lines = f"inertia:    {inertia:.3f}\nsizes:      {' '.join(map(str, sizes))}\n"
        require(lines in output, f"expected\n{lines}in\n{output}")

    def check_project(self, name: str, *options: str) -> Path:
        """Builds and runs the outside project, and returns its build folder."""
        build = self.folder / name
        self.run("cmake", "-S", self.project, "-B", build, *SHARED_OPTIONS, *options)
        self.run("cmake", "--build", build)
        self.check_kmeans(build / "kmeans")
        return build

    def check_prefix(self, name: str, prefix: Path) -> None:
        build = self.check_project(name, f"-DCMAKE_PREFIX_PATH={prefix}")
        cache = (build / "CMakeCache.txt").read_text()
        require(f"kiln_DIR:PATH={prefix}/" in cache, "find_package found another kiln")
        report = self.run(prefix / "bin/kiln", "info")
        require("Default device: cpu" in report, f"kiln info printed\n{report}")

    def new_python(self, name: str) -> Path:
        self.run(sys.executable, "-m", "venv", name)
        return self.folder / name / "bin/python"

    def pip_build(self, python: Path, *arguments: str | Path) -> None:
        self.run(python, "-m", "pip", *arguments, nanobind_ROOT=str(self.nanobind))

    @cached_property
    def url(self) -> str:
        """A repository of the working tree's files, committed or not."""
        copy = self.folder / "origin"
        listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        for name in self.run("git", "-C", ROOT, *listing).split("\0"):
            if (ROOT / name).is_file():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, copy / name)
        git = ("git", "-C", copy, "-c", "user.name=check", "-c", "user.email=check@localhost")
        self.run(*git, "init", "--initial-branch=main")
        self.run(*git, "add", "--all")
        self.run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Copy the working tree")
        return copy.as_uri()

    def clone(self) -> Path:
        source = Path(tempfile.mkdtemp(dir=self.folder))
        self.run("git", "clone", self.url, source)
        return source

    def build(self) -> Path:
        """Builds what is installed, in a new clone, and returns the build folder."""
        build = self.clone() / "build"
        parts = [f"-DKILN_BUILD_{part}=OFF" for part in ("TESTS", "BENCH", "EXAMPLES")]
        self.run("cmake", "-S", build.parent, "-B", build, *SHARED_OPTIONS, *parts)
        self.run("cmake", "--build", build)
        return build

    @cached_property
    def prefix(self) -> Path:
        """An installation that was moved, and whose source and build are gone."""
        build = self.build()
        self.run("cmake", "--install", build, "--prefix", self.folder / "installed")
        shutil.rmtree(build.parent)
        return (self.folder / "installed").rename(self.folder / "moved prefix")

    @cached_property
    def nanobind(self) -> Path:
        """A copy to compile against, since the path of pip's own differs from build to build."""
        needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["build-system"]["requires"]
        wanted = next(need for need in needs if need.startswith("nanobind"))
        self.run(self.new_python("tools"), "-m", "pip", "install", "--target=headers", wanted)
        return self.folder / "headers"


def check_find_package(space: Workspace) -> None:
    space.check_prefix("found", space.prefix)


def check_pkg_config(space: Workspace) -> None:
    folder = next(space.prefix.rglob("pkgconfig"))

    def build(compiler: str, package: str, name: str) -> Path:
        query = ("pkg-config", "--cflags", "--libs", package)
        flags = shlex.split(space.run(*query, PKG_CONFIG_LIBDIR=str(folder)))
        source, rpath = space.project / f"{name}.cpp", f"-Wl,-rpath,{folder.parent}"
        space.run(*shlex.split(compiler), "-std=c++20", source, *flags, rpath, "-o", name)
        return space.folder / name

    space.check_kmeans(build(space.environment["CXX"], "kiln", "kmeans"))
    if shutil.which("mpicxx"):
        # The ordinary tests run this program.
        build("mpicxx", "kiln-dist", "dist_consumer")


def check_deb(space: Workspace) -> None:
    build = space.build()
    space.run("cpack", "--config", build / "CPackConfig.cmake", "-B", "deb")
    shutil.rmtree(build.parent)
    package = next(space.folder.glob("deb/*.deb"))
    for field, wanted in DEB_FIELDS.items():
        listed = space.run("dpkg-deb", "--field", package, field)
        named = {name for names in DEB_FIELDS.values() for name in names if name in listed}
        require(named == set(wanted) and "-dev" not in listed, f"{field} is {listed}")
    space.run("apt-get", "install", "--simulate", package)
    space.run("dpkg-deb", "--extract", package, "unpacked")
    space.check_prefix("from-deb", space.folder / "unpacked/usr")


def check_fetch_content(space: Workspace) -> None:
    options = (f"-DKILN_URL={space.url}", f"-DKILN_FOLDER={space.folder}/fetched")
    build = space.check_project("parent", *options)
    (entry,) = json.loads((build / "compile_commands.json").read_text())
    settings = dict(re.findall(r"^(\w+):\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.M))
    own = os.environ.get("CXXFLAGS", "").split()
    own += settings.get(f"CMAKE_CXX_FLAGS_{settings['CMAKE_BUILD_TYPE'].upper()}", "").split()
    flags = [word for word in shlex.split(entry["command"]) if re.match("-[DOWfgm]", word)]
    require(flags == own, f"kiln changed its parent's flags from {own} to {flags}")
    space.run("cmake", "--install", build, "--prefix", space.folder / "parent-prefix")
    installed = (build / "install_manifest.txt").read_text().splitlines()
    require(len(installed) == 1, f"kiln's files were installed with its parent: {installed}")
    require(not (build / "CPackConfig.cmake").exists(), "kiln set up CPack for its parent")


def check_python(space: Workspace, python: Path) -> None:
    space.check_kmeans(python, space.project / "kmeans.py")
    space.run(python, "-c", USE_CARRIED_LIBRARIES)
    package = next(python.parents[1].glob("lib/*/site-packages/kiln"))
    require((package / "_core/__init__.pyi").is_file(), "the package has no type stubs")
    modules = [package / f"lib/kiln/{name}.so" for name in ("cpu", "openblas")]
    links = space.run("ldd", *package.glob("_core.*.so"), *modules)
    for name, path in re.findall(r"(\S+) => (.*)", links):
        is_supplied = path.startswith(str(package)) or BASE_LIBRARY.match(name)
        require(is_supplied, f"the package needs {name}, which it does not carry")


def check_wheel(space: Workspace) -> None:
    source = space.clone()
    python = space.new_python("wheel-env")
    space.pip_build(python, "wheel", "--wheel-dir=wheels", source)
    shutil.rmtree(source)
    space.run(python, "-m", "pip", "install", "--no-index", *space.folder.glob("wheels/*.whl"))
    check_python(space, python)


def check_pip_git(space: Workspace) -> None:
    python = space.new_python("git-env")
    space.pip_build(python, "install", f"git+{space.url}")
    check_python(space, python)


ROUTES = {
    "find-package": check_find_package,
    "pkg-config": check_pkg_config,
    "deb": check_deb,
    "fetch-content": check_fetch_content,
    "wheel": check_wheel,
    "pip-git": check_pip_git,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("routes", nargs="*", help=f"some of {', '.join(ROUTES)}; by default, all")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="parallel compilations")
    parser.add_argument("--keep", action="store_true", help="keep the scratch folder")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.routes if name not in ROUTES]:
        parser.error(f"there is no route {unknown[0]}; choose among {', '.join(ROUTES)}")
    folder = Path(tempfile.mkdtemp(prefix="kiln-install-")).resolve()
    try:
        space = Workspace(folder, arguments.jobs)
        for name in arguments.routes or ROUTES:
            print(f"{name}: ", end="", flush=True)
            start = time.monotonic()
            ROUTES[name](space)
            print(f"works ({time.monotonic() - start:.0f} s)")
    except (CheckError, OSError) as error:
        print(error)
        return 1
    finally:
        if arguments.keep:
            print(f"The files are in {folder}")
        else:
            shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
