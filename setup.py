"""Builds `opgraph._native` from csrc/ with Ninja, and bundles the oneDNN library that it links to.

Where that cannot be done, an install goes on without the extension, and sessions run on the reference device.
"""

import os
import platform
import shlex
import shutil
import struct
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import pybind11
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError

SOURCES = Path("csrc")
STAND_IN = SOURCES / "onednn" / "absent.cpp"  # for the rest of its folder, where there is no oneDNN
LIBRARY = "libdnnl.so.3"
BUNDLED_SONAME = "libogdnnl.so"  # as long as LIBRARY, whose place it takes in the bundled copy
FLAGS = [
    *("-std=c++20", "-O3", "-DNDEBUG", "-Wall", "-Wextra", "-Wno-psabi", "-fopenmp", "-fPIC", "-fvisibility=hidden"),
    *("-ffp-contract=fast", "-fno-math-errno", "-fno-trapping-math"),
]
if sanitizers := os.environ.get("OPGRAPH_SANITIZE"):
    FLAGS += [f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all", "-O1", "-g1", "-UNDEBUG"]
    FLAGS.append("-fexpensive-optimizations")  # Without it no multiply-add is fused, and results round otherwise.
IS_X86 = platform.machine() == "x86_64"
IS_REQUIRED = bool({"build", "build_ext"} & {*sys.argv} or os.environ.get("OPGRAPH_REQUIRE_EXTENSION"))

# A source in a folder named isa/ is compiled once for each instruction set. The linker keeps the first copy
# of an inline function, so the order matters: code for an older CPU must never get a newer one's copy.
INSTRUCTION_SETS: dict[str, list[str]] = {"baseline": []}
if IS_X86:
    INSTRUCTION_SETS["avx2"] = ["-mavx2", "-mfma"]
    INSTRUCTION_SETS["avx512"] = ["-mavx2", "-mfma", "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"]

RULES = """
rule compile
  command = $compiler $flags -MD -MF $out.d -c $in -o $out
  description = $out
  depfile = $out.d
  deps = gcc
rule link
  command = $compiler -shared -Wl,--no-as-needed $in $flags -o $out
  description = $out
"""


@dataclass(frozen=True)
class OneDnn:
    include: Path
    library: Path
    licences: tuple[Path, ...] = ()  # only a library that is bundled has them


def find_onednn() -> OneDnn | None:
    """Return the installation under DNNLROOT, or else the one in Intel's wheels, which exist for x86-64 alone."""
    if root := os.environ.get("DNNLROOT"):
        return OneDnn(Path(root, "include"), Path(root, "lib", LIBRARY))
    if not IS_X86:
        return None
    files = [*(metadata.files("onednn-cpu-gomp") or ()), *(metadata.files("onednn-devel-cpu-gomp") or ())]
    paths = {file.name: Path(str(file.locate())).resolve() for file in files}
    include = next(folder for folder in paths["dnnl.hpp"].parents if folder.name == "include")
    return OneDnn(include, paths[LIBRARY], (paths["LICENSE"], paths["THIRD-PARTY-PROGRAMS"]))


def bundle(onednn: OneDnn, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for licence in onednn.licences:
        shutil.copy(licence, folder / f"oneDNN-{licence.name}")
    copy = folder / LIBRARY
    if not copy.exists() or copy.stat().st_mtime < onednn.library.stat().st_mtime:
        # Under a soname of its own, it never stands in for the oneDNN of a package that is imported later.
        content = onednn.library.read_bytes().replace(f"\0{LIBRARY}\0".encode(), f"\0{BUNDLED_SONAME}\0".encode())
        copy.unlink(missing_ok=True)  # A running process may have it mapped.
        copy.write_bytes(with_small_pages(content))
        subprocess.run(["strip", copy], check=True)


def with_small_pages(library: bytes) -> bytearray:
    """Intel aligns the ELF segments to 2 MB, and each of auditwheel's edits would pad the file by as much."""
    edited = bytearray(library)
    (table,), (entry_size, count) = struct.unpack_from("<Q", edited, 32), struct.unpack_from("<HH", edited, 54)
    for alignment in range(table + 48, table + count * entry_size, entry_size):
        struct.pack_into("<Q", edited, alignment, min(4096, *struct.unpack_from("<Q", edited, alignment)))
    return edited


def ninja_file(sources: list[Path], onednn: OneDnn | None, target: Path) -> Iterator[str]:
    def path(file: Path) -> str:
        return str(file).replace("$", "$$").replace(" ", "$ ").replace(":", "$:")

    def step(rule: str, output: Path, inputs: list[Path], flags: list[str]) -> str:
        words = shlex.join(flags).replace("$", "$$")
        return f"build {path(output)}: {rule} {' '.join(map(path, inputs))}\n  flags = {words}"

    folder = target.parent
    yield f"builddir = {path(folder)}\ncompiler = {os.environ.get('CXX', 'c++')}{RULES}"
    headers = [sysconfig.get_path("include"), pybind11.get_include(), *([onednn.include] if onednn else [])]
    if onednn:
        sources = [source for source in sources if source != STAND_IN]
    else:
        sources = [source for source in sources if source == STAND_IN or source.parent != STAND_IN.parent]
    common = [*FLAGS, f"-I{SOURCES}", *(f"-isystem{each}" for each in headers), *environment_flags("CXXFLAGS")]
    objects = []
    for isa, instructions in INSTRUCTION_SETS.items():
        for source in (source for source in sources if isa == "baseline" or source.parent.name == "isa"):
            flags = [*common, f"-DOPGRAPH_ISA={isa}", *instructions]
            if source.name == "bindings.cpp":
                flags.append("-O1")  # They hold no loop, and optimising pybind11's templates is slow.
            if source.name == "resample.cpp":
                flags.append("-ffp-contract=off")  # It rounds as TensorFlow does.
            objects.append(folder / isa / source.with_suffix(".o"))
            yield step("compile", objects[-1], [source], flags)
    objects.sort(key=lambda file: file.parent.name == "isa")
    flags = [*FLAGS, *environment_flags("LDFLAGS")]
    if onednn and onednn.licences:
        # The extension records the soname of what it links to. With a path there, the loader opens that very file,
        # and not a namesake that is on LD_LIBRARY_PATH or already loaded.
        objects.append(folder / LIBRARY)
        yield step("link", objects[-1], [], [f"-Wl,-soname,$ORIGIN/_libs/{LIBRARY}", "-xc", os.devnull])
    elif onednn:
        objects.append(onednn.library)
        flags.append(f"-Wl,--disable-new-dtags,-rpath,{onednn.library.parent}")
    yield step("link", target, objects, flags)


def environment_flags(name: str) -> list[str]:
    return shlex.split(os.environ.get(name, ""))


class BuildNative(build_ext):
    def run(self) -> None:
        self.onednn: OneDnn | None = None  # set once the extension is built
        super().run()
        if self.onednn and self.onednn.licences:
            bundle(self.onednn, Path(self.get_ext_fullpath("opgraph._native")).parent / "_libs")

    def build_extension(self, ext: Extension) -> None:
        target = Path(self.get_ext_fullpath(ext.name))
        built, script = Path(self.build_temp, target.name), Path(self.build_temp, "build.ninja")
        for folder in target.parent, built.parent:
            folder.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        ninja = [shutil.which("ninja", path=sysconfig.get_path("scripts")) or "ninja", "-f", str(script)]
        try:
            onednn = find_onednn()
            script.write_text("\n".join([*ninja_file(list(map(Path, ext.sources)), onednn, built), ""]))
            if self.force:
                subprocess.run([*ninja, "-t", "clean"], check=True)
            jobs = f"-j{self.parallel or len(os.sched_getaffinity(0))}"
            subprocess.run([*ninja, jobs, *([] if self.verbose else ["--quiet"])], check=True)
        except metadata.PackageNotFoundError as error:
            raise CompileError(f"{error}. Install the build requirements of pyproject.toml, or set DNNLROOT") from error
        except (OSError, subprocess.CalledProcessError) as error:
            raise CompileError(str(error)) from error
        shutil.copy(built, target)
        self.onednn = onednn


native = Extension("opgraph._native", sorted(map(str, SOURCES.rglob("*.cpp"))), optional=not IS_REQUIRED)
setup(ext_modules=[native] if sys.platform == "linux" else [], cmdclass={"build_ext": BuildNative})
