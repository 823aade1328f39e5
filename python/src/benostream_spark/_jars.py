"""Finds the bundled jars."""

from importlib.resources import files
from pathlib import Path

from pyspark.version import __version__ as pyspark_version

from ._errors import SetupError


def jar_path(spark_version: str = pyspark_version) -> Path:
    """The bundled jar for a Spark version, by default that of the installed PySpark."""
    if spark_version.split(".")[:2] == ["3", "5"]:
        scala = "2.12"
    elif spark_version.startswith("4."):
        scala = "2.13"
    else:
        raise SetupError(f"There is no jar for Spark {spark_version}. Use Spark 3.5 or 4.x")
    folder = Path(str(files("benostream_spark")), "jars")
    for jar in folder.glob(f"benostream-spark_{scala}-*.jar"):
        return jar
    raise SetupError(f"{folder} has no jar. Install the package with pip, and without --editable")
