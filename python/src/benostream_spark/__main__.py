"""Prints the arguments for spark-submit or start-connect-server.sh, one on each line."""

from ._jars import jar_path
from ._settings import CATALOG_CLASS, DEFAULT_CATALOG, START_UP_CLASSES

print("--jars", jar_path(), sep="\n")
for key, value in {
    **START_UP_CLASSES,
    f"spark.sql.catalog.{DEFAULT_CATALOG}": CATALOG_CLASS,
}.items():
    print("--conf", f"{key}={value}", sep="\n")
