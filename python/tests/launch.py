"""Starts Spark's processes on loopback."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import pyspark

CHECKOUT = Path(__file__).parents[2]
SPARK_HOME = Path(pyspark.__file__).parent
IS_SPARK_3 = pyspark.__version__.startswith("3.")
LOOPBACK = "127.0.0.1"
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
LOCAL_SETTINGS = {
    "spark.master": "local[2]",
    "spark.driver.host": LOOPBACK,
    "spark.driver.bindAddress": LOOPBACK,
    "spark.driver.extraJavaOptions": " ".join(QUICK_START),
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "2",
}

os.environ.update(
    SPARK_HOME=str(SPARK_HOME), SPARK_LOCAL_IP=LOOPBACK, PYSPARK_PYTHON=sys.executable
)


def output_of(command, folder, **environment):
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | environment,
        text=True,
        capture_output=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def printed_arguments():
    return output_of([sys.executable, "-m", "benostream_spark"], None).splitlines()


def spark_submit(settings):
    pairs = (("--conf", f"{key}={value}") for key, value in (LOCAL_SETTINGS | settings).items())
    return [str(SPARK_HOME / "bin/spark-submit"), *chain.from_iterable(pairs)]


def server_program():
    if IS_SPARK_3:
        # PySpark 3.5 lacks this jar, so ci/test-python fetches it.
        jar = Path(sys.prefix, "spark-connect_2.12.jar")
        return ["--driver-class-path", str(jar), str(Path(__file__).with_name("spark35_server.py"))]
    return ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]


@contextmanager
def connect_server(folder, arguments):
    with socket.create_server((LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    command = spark_submit(
        {"spark.connect.grpc.binding.address": LOOPBACK, "spark.connect.grpc.binding.port": port}
    )
    command += [*arguments, *server_program()]
    # A client sets this in its own process, and it would make a client of the server too.
    environment = {
        key: value for key, value in os.environ.items() if key != "SPARK_CONNECT_MODE_ENABLED"
    }
    log = folder / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        ) as server,
    ):
        try:
            deadline = time.monotonic() + 180
            while not accepts(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield f"sc://{LOOPBACK}:{port}"
        finally:
            server.terminate()


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
