"""The settings that make Spark load the jar's classes."""

from typing import Literal

Kind = Literal["relation", "expression", "command"]

DEFAULT_CATALOG = "benostream"
CATALOG_CLASS = "com.benostreamdb.spark.BenoStreamProcedureCatalog"


def plugin_setting(kind: Kind) -> tuple[str, str]:
    return (
        f"spark.connect.extensions.{kind}.classes",
        f"com.benostreamdb.spark.connect.BenoStream{kind.title()}Plugin",
    )


# Each is a comma-separated list, which Spark reads only when it starts.
START_UP_CLASSES = dict(
    [
        ("spark.sql.extensions", "com.benostreamdb.spark.BenoStreamExtensions"),
        plugin_setting("relation"),
        plugin_setting("expression"),
        plugin_setting("command"),
    ]
)
