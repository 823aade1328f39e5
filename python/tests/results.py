"""What a DataFrame gives, in forms that compare."""

from contextlib import redirect_stdout
from io import StringIO


def tuples(frame):
    return [tuple(row) for row in frame.collect()]


def column(frame, name):
    return [row[name] for row in frame.collect()]


def plan_of(frame):
    with redirect_stdout(StringIO()) as text:
        frame.explain()
    return text.getvalue()
