"""Builds `opgraph._native` from csrc/, and bundles the oneDNN library that it links to."""

import os
import platform
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import pybind11
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCES = Path("csrc")
LIBRARY = "libdnnl.so.3"
BUNDLED_SONAME = "libogdnnl.so"  # as long as LIBRARY, whose place it takes in the bundled copy
FLAGS = [
    *("-std=c++20", "-O3", "-g0", "-Wall", "-Wextra", "-Wno-psabi", "-fopenmp", "-fvisibility=hidden"),
    *("-ffp-contract=fast", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"),
]
if sanitizers := os.environ.get("OPGRAPH_SANITIZE"):
    FLAGS += [f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all", "-O1", "-g1", "-UNDEBUG"]

# A source in a folder named isa/ is compiled once for each instruction set. The linker keeps the first copy
# of an inline function, so the order matters: code for an older CPU must never get a newer one's copy.
INSTRUCTION_SETS: dict[str, list[str]] = {"baseline": []}
if platform.machine() == "x86_64":
    INSTRUCTION_SETS["avx2"] = ["-mavx2", "-mfma"]
    INSTRUCTION_SETS["avx512"] = ["-mavx2", "-mfma", "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"]


@dataclass(frozen=True)
class OneDnn:
    include: Path
    library: Path
    licences: tuple[Path, ...] = ()  # only a library that is bundled has them


def find_onednn() -> OneDnn:
    """Return the installation under DNNLROOT, or else the one in Intel's wheels."""
    if root := os.environ.get("DNNLROOT"):
        return OneDnn(Path(root, "include"), Path(root, "lib", LIBRARY))
    try:
        files = [*(metadata.files("onednn-cpu-gomp") or ()), *(metadata.files("onednn-devel-cpu-gomp") or ())]
    except metadata.PackageNotFoundError as error:
        raise SystemExit(f"{error}. Install the build requirements of pyproject.toml, or set DNNLROOT.") from error
    paths = {file.name: Path(str(file.locate())).resolve() for file in files}
    include = next(folder for folder in paths["dnnl.hpp"].parents if folder.name == "include")
    return OneDnn(include, paths[LIBRARY], (paths["LICENSE"], paths["THIRD-PARTY-PROGRAMS"]))


def is_current(target: Path, sources: list[Path]) -> bool:
    return target.exists() and all(path.exists() and path.stat().st_mtime <= target.stat().st_mtime for path in sources)


class BuildNative(build_ext):
    """Compiles in parallel, and only what has changed."""

    def run(self) -> None:
        self.onednn = find_onednn()
        super().run()
        self.bundle_onednn(Path(self.get_ext_fullpath("opgraph._native")).parent / "_libs")

    def build_extension(self, ext: Extension) -> None:
        sources = sorted(map(Path, ext.sources))
        jobs = [(source, "baseline") for source in sources if source.parent.name != "isa"]
        jobs += [(source, isa) for isa in INSTRUCTION_SETS for source in sources if source.parent.name == "isa"]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            objects = list(pool.map(lambda job: self.compile_source(*job), jobs))
        self.compiler.force = True
        self.compiler.link_shared_object(
            list(map(str, objects)),
            self.get_ext_fullpath(ext.name),
            extra_postargs=[*FLAGS, "-Wl,--no-as-needed", *self.onednn_link_flags()],
            target_lang="c++",
        )

    def onednn_link_flags(self) -> list[str]:
        if not self.onednn.licences:
            return [str(self.onednn.library), f"-Wl,--disable-new-dtags,-rpath,{self.onednn.library.parent}"]
        # The extension records the soname of what it links to. With a path there, the loader opens that very file,
        # and not a namesake that is on LD_LIBRARY_PATH or already loaded.
        stub = str(Path(self.build_temp, LIBRARY))
        self.compiler.link_shared_object(
            [], stub, extra_postargs=[f"-Wl,-soname,$ORIGIN/_libs/{LIBRARY}", "-xc", os.devnull]
        )
        return [stub]

    def compile_source(self, source: Path, isa: str) -> Path:
        folder = Path(self.build_temp, isa)
        target = folder / source.with_suffix(".o")
        listing, stamp = target.with_suffix(".d"), target.with_suffix(".flags")
        includes = [f"-I{SOURCES}", f"-isystem{pybind11.get_include()}", f"-isystem{self.onednn.include}"]
        flags = [*FLAGS, *includes, "-MD", f"-DOPGRAPH_ISA={isa}", *INSTRUCTION_SETS[isa]]
        if source.name == "bindings.cpp":
            flags.append("-O1")  # They hold no loop, and optimising pybind11's templates is slow.
        if source.name == "resample.cpp":
            flags.append("-ffp-contract=off")  # It rounds as TensorFlow does.
        if stamp.exists() and stamp.read_text() == str(flags) and not self.force:
            dependencies = listing.read_text().replace("\\\n", " ").split()[1:]
            if is_current(target, list(map(Path, dependencies))):
                return target
        stamp.unlink(missing_ok=True)
        self.compiler.compile([str(source)], output_dir=str(folder), extra_postargs=flags)
        stamp.write_text(str(flags))
        return target

    def bundle_onednn(self, folder: Path) -> None:
        if not self.onednn.licences:
            return
        folder.mkdir(exist_ok=True)
        for licence in self.onednn.licences:
            self.copy_file(str(licence), str(folder / f"oneDNN-{licence.name}"))
        if not is_current(copy := folder / LIBRARY, [self.onednn.library]):
            # Under a soname of its own, it never stands in for the oneDNN of a package that is imported later.
            content = self.onednn.library.read_bytes()
            copy.unlink(missing_ok=True)  # A running process may have it mapped.
            copy.write_bytes(content.replace(f"\0{LIBRARY}\0".encode(), f"\0{BUNDLED_SONAME}\0".encode()))


setup(
    ext_modules=[Extension("opgraph._native", sorted(map(str, SOURCES.rglob("*.cpp"))), language="c++")],
    cmdclass={"build_ext": BuildNative},
)
