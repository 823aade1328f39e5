import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from launch import LOCAL_SETTINGS, output_of
from pyspark.sql import SparkSession
from results import column

import benostream_spark as bs

WITHOUT_JAR = f"""
import pytest
from pyspark.sql import SparkSession
import benostream_spark as bs

spark = SparkSession.builder.config(map={LOCAL_SETTINGS}).getOrCreate()
with pytest.raises(bs.SetupError) as late:
    bs.configure(SparkSession.builder)
with pytest.raises(bs.SetupError) as never:
    bs.Hyperspace.enable(spark)
print(late.value, never.value)
"""

CATALOG_ALONE = f"""
from pyspark.sql import SparkSession
import benostream_spark as bs

spark = (
    SparkSession.builder.config(map={LOCAL_SETTINGS})
    .config("spark.jars", str(bs.jar_path()))
    .config("spark.sql.catalog.benostream", "com.benostreamdb.spark.BenoStreamProcedureCatalog")
    .getOrCreate()
)
spark._jvm.com.benostreamdb.spark.functions.BenoStreamFunctions.register(spark._jsparkSession)
spark.sql("CREATE TABLE benostream.t TBLPROPERTIES ('table_type' = 'edge') AS SELECT 1 src, 2 dst")
print(spark.sql("CALL benostream.system.show_indexes('t')").first())
"""


def test_configure_keeps_other_settings_and_repeats_nothing():
    builder = SparkSession.Builder().config("spark.sql.extensions", "a.B")
    bs.configure(bs.configure(builder.config("spark.jars", "x.jar")), catalog="lake")
    options = builder._options
    assert options["spark.sql.extensions"] == "a.B,com.benostreamdb.spark.BenoStreamExtensions"
    assert options["spark.jars"] == f"x.jar,{bs.jar_path()}"
    assert options["spark.sql.catalog.lake"] == options["spark.sql.catalog.benostream"]


def test_each_spark_gets_its_jar():
    assert bs.jar_path("3.5.1").name.startswith("benostream-spark_2.12-")
    assert bs.jar_path("4.3.0").name.startswith("benostream-spark_2.13-")
    with pytest.raises(bs.SetupError, match="no jar for Spark 3.4.1. Use Spark 3.5 or 4.x"):
        bs.jar_path("3.4.1")


def test_spark_without_the_jar_names_the_remedy(tmp_path):
    output = output_of([sys.executable, "-c", WITHOUT_JAR], tmp_path)
    assert output.count("started without the BenoStream jar") == 2


def test_catalog_and_register_need_no_named_extension(tmp_path):
    assert "src_dst_csr_graph" in output_of([sys.executable, "-c", CATALOG_ALONE], tmp_path)


def test_other_threads_can_search(docs, vectors):
    def search(id):
        ordered = docs.orderBy(bs.functions.l2_distance("embedding", vectors[id]))
        return column(bs.vector_search(ordered.limit(3), "embedding", vectors[id], 1), "id")

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(search, [7, 8])) == [[7], [8]]
