import re
import sys

from launch import CHECKOUT, output_of, spark_submit


def test_example_runs(remote, tmp_path):
    """Classic PySpark runs it under spark-submit, whose JVM starts without the jar."""
    example = re.search(r"```python\n(.*?)```", (CHECKOUT / "README.md").read_text(), re.DOTALL)
    (tmp_path / "example.py").write_text(example[1].replace('"warehouse"', repr(str(tmp_path))))
    if remote:
        output = output_of([sys.executable, "example.py"], tmp_path, SPARK_REMOTE=remote)
    else:
        output = output_of([*spark_submit({}), "example.py"], tmp_path)
    assert re.findall(r"(?m)^\| *(\d+)\|", output) == ["1", "3"]
