"""Puts both jars into the package, and builds them first if they are missing or stale."""

import os
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MODULES = {scala: f"bundle/scala-{scala}" for scala in ("2.12", "2.13")}
SOURCES = ("api", "bundle", "core", "native", "protocol", "shims")
TOOLS = {"javac": "JDK 17", "mvn": "Maven", "cargo": "Rust", "cc": "a C compiler"}


class BundleJars(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        project = Path(self.root)
        names = {
            module: f"benostream-spark_{scala}-{self.metadata.version}.jar"
            for scala, module in MODULES.items()
        }
        # A source distribution has the jars, and none of their sources.
        jars = [project / "src/benostream_spark/jars" / name for name in names.values()]
        if not all(jar.exists() for jar in jars):
            jars = [project.parent / module / "target" / name for module, name in names.items()]
            build_if_stale(project.parent, jars)
        folder = "src/benostream_spark" if self.target_name == "sdist" else "benostream_spark"
        if self.target_name == "wheel":
            # The jars hold the native library of this machine.
            platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
            build_data.update(tag=f"py3-none-{platform}", pure_python=False)
        for jar in jars:
            build_data["force_include"][str(jar)] = f"{folder}/jars/{jar.name}"


def build_if_stale(checkout: Path, jars: list[Path]) -> None:
    if not (checkout / "pom.xml").exists():
        raise RuntimeError(f"{checkout} has no pom.xml. Build the package in a whole checkout")
    changed = max(source.stat().st_mtime for source in sources(checkout))
    if all(jar.exists() and jar.stat().st_mtime >= changed for jar in jars):
        return
    if missing := [product for tool, product in TOOLS.items() if not shutil.which(tool)]:
        raise RuntimeError(f"The jars have to be built. Install {', '.join(missing)}")
    modules = ",".join(MODULES.values())
    subprocess.run(
        ["mvn", "-B", "-q", "package", "-DskipTests", "-pl", modules, "-am"],
        cwd=checkout,
        check=True,
    )


def sources(checkout: Path) -> Iterator[Path]:
    yield checkout / "pom.xml"
    for top in SOURCES:
        for folder, subfolders, files in os.walk(checkout / top):
            subfolders[:] = [name for name in subfolders if name != "target"]
            yield from (Path(folder, name) for name in files)
