import os
import re

import pytest
from launch import CHECKOUT, IS_SPARK_3, QUICK_START, SPARK_HOME, output_of

import benostream_spark as bs


@pytest.mark.skipif(IS_SPARK_3, reason="the JVM example is for Spark 4's Connect client")
def test_example_walks_a_data_frame(remote, tmp_path):
    jars = [SPARK_HOME / "jars/connect-repl/*", SPARK_HOME / "jars/*", bs.jar_path()]
    java = ["java", *QUICK_START, "--add-opens=java.base/java.nio=ALL-UNNAMED"]
    java += ["-cp", os.pathsep.join(map(str, jars))]
    output = output_of([*java, CHECKOUT / "examples/ConnectClient.java", remote], tmp_path)
    assert re.findall(r"(?m)^\| *(\d+)\| *(\d+)\|", output) == [("3", "0"), ("6", "1"), ("12", "2")]
