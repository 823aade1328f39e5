"""Calls the jar's plugins over Spark Connect."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from pyspark.errors.exceptions.connect import SparkConnectException
from pyspark.sql.connect import proto
from pyspark.sql.connect.client import SparkConnectClient
from pyspark.sql.connect.column import Column
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.expressions import Expression
from pyspark.sql.connect.plan import LogicalPlan
from pyspark.sql.connect.session import SparkSession

from ._call import Call
from ._errors import SetupError
from ._settings import Kind, plugin_setting

_plugins_found: WeakKeyDictionary[SparkConnectClient, set[Kind]] = WeakKeyDictionary()


class BenoStreamRelation(LogicalPlan):
    def __init__(self, call: Call) -> None:
        super().__init__(None)
        self._call = call

    def plan(self, session: SparkConnectClient) -> proto.Relation:
        plan = self._create_proto_relation()
        plan.extension.CopyFrom(_with_relations(self._call, session))
        return plan

    @property
    def observations(self) -> dict[str, Any]:
        return {
            name: observation
            for rows in self._call.inputs
            for name, observation in rows._plan.observations.items()
        }


class BenoStreamExpression(Expression):
    def __init__(self, call: Call) -> None:
        super().__init__()
        self._call = call

    def to_plan(self, session: SparkConnectClient) -> proto.Expression:
        # A Column has no session before this.
        _require_plugin("expression", session)
        packed = self._call.pack(lambda column: column.to_plan(session).SerializeToString())
        return proto.Expression(extension=packed)

    @property
    def children(self) -> Sequence[Expression]:
        return [column._expr for column in self._call.inputs]

    def __repr__(self) -> str:
        return f"{self._call.name}({', '.join(map(repr, self.children))})"


def relation(spark: SparkSession, call: Call) -> DataFrame:
    _prepare("relation", spark, call)
    # PySpark 4 replaced withPlan by the constructor.
    frame: DataFrame = getattr(DataFrame, "withPlan", DataFrame)(BenoStreamRelation(call), spark)
    return frame


def command(spark: SparkSession, call: Call) -> None:
    _prepare("command", spark, call)
    spark.client.execute_command(proto.Command(extension=_with_relations(call, spark.client)))


def expression(call: Call) -> Column:
    return Column(BenoStreamExpression(call))


def _with_relations(call: Call, client: SparkConnectClient) -> Any:  # noqa: ANN401
    return call.pack(lambda rows: rows._plan.plan(client).SerializeToString())


def _prepare(kind: Kind, spark: SparkSession, call: Call) -> None:
    if any(rows.sparkSession is not spark for rows in call.inputs):
        # The server would look its views up in this session.
        raise ValueError(f"{call.name} got a DataFrame of another session. Use one session for all")
    _require_plugin(kind, spark.client)


def _require_plugin(kind: Kind, client: SparkConnectClient) -> None:
    """Asks once, since Spark's own error comes at some later action and names no remedy."""
    found = _plugins_found.setdefault(client, set())
    if kind in found:
        return
    try:
        _ping(kind, client)
    except SparkConnectException as error:
        if "No handler found for extension" not in str(error):
            raise
        key, plugin = plugin_setting(kind)
        raise SetupError(
            f"The Spark Connect server lacks BenoStream's {kind} plugin. Start it with the jar and"
            f" --conf {key}={plugin}. `python -m benostream_spark` prints all its arguments"
        ) from None
    found.add(kind)


def _ping(kind: Kind, client: SparkConnectClient) -> None:
    ping = _with_relations(Call("ping"), client)
    if kind == "command":
        client.execute_command(proto.Command(extension=ping))
        return
    plan = proto.Plan()
    if kind == "relation":
        plan.root.extension.CopyFrom(ping)
    else:
        plan.root.project.expressions.add(extension=ping)
    client.schema(plan)
