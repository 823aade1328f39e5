"""Sets up a session."""

import os

from pyspark.sql import SparkSession

from ._jars import jar_path
from ._settings import CATALOG_CLASS, DEFAULT_CATALOG, START_UP_CLASSES


def configure(
    builder: SparkSession.Builder,
    *,
    warehouse: str | os.PathLike[str] | None = None,
    catalog: str = DEFAULT_CATALOG,
) -> SparkSession.Builder:
    """Adds the jar, the catalog, the extension and the Connect plugins to what the builder has.

    Call it last. A Connect server that runs already can take only the catalog.
    """
    builder.config(f"spark.sql.catalog.{catalog}", CATALOG_CLASS)
    if warehouse is not None:
        builder.config(f"spark.sql.catalog.{catalog}.warehouse", os.fspath(warehouse))
    if builder._options.get("spark.remote", os.environ.get("SPARK_REMOTE", "")).startswith("sc://"):
        return builder

    # A client of Connect alone has no Py4J to import.
    from ._classic import prepare_driver

    # A builder's setting replaces the one that spark-submit was given.
    settings = {**prepare_driver(), **builder._options}
    for key, ours in {"spark.jars": str(jar_path()), **START_UP_CLASSES}.items():
        items = [item.strip() for item in settings.get(key, "").split(",") if item.strip()]
        if os.path.basename(ours) not in map(os.path.basename, items):
            builder.config(key, ",".join([*items, ours]))
    return builder
