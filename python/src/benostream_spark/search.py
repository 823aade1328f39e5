"""Searches on any DataFrame. An index serves wherever it would serve the same query in SQL.

The options `filter` and `on` are Columns or SQL. `params` gives the values of the SQL's `:names`.
"""

from collections.abc import Iterable

from pyspark.sql import DataFrame

from ._call import Call
from ._conditions import SearchOption, searched
from ._transport import relation, rows
from ._values import Vector, column_list, numbers


def vector_search(
    df: DataFrame,
    vector_col: str,
    query: Vector,
    k: int,
    metric: str = "cosine",
    distance_col: str = "_distance",
    **options: SearchOption,
) -> DataFrame:
    """The k rows nearest to the query, nearest first, with their distance.

    The options are `filter`, `params`, `distinct_by`, `ef`, `recall`, `nprobes` and `exact`.
    """
    return relation(
        Call(
            "vector_search",
            **searched("df", df, options),
            column=vector_col,
            query=numbers("query", query),
            k=k,
            metric=metric,
            distance_column=distance_col,
        )
    )


def with_vector_distance(
    df: DataFrame, output_col: str, vector_col: str, query: Vector, metric: str = "cosine"
) -> DataFrame:
    """Adds or replaces a column with each row's distance from the query."""
    return relation(
        Call(
            "with_vector_distance",
            table=rows("df", df),
            distance_column=output_col,
            column=vector_col,
            query=numbers("query", query),
            metric=metric,
        )
    )


def knn_join(
    queries: DataFrame,
    other: DataFrame,
    query_col: str,
    vector_col: str,
    k: int | None,
    metric: str = "cosine",
    **options: SearchOption,
) -> DataFrame:
    """Each query with its k nearest rows of `other`, as `query`, `neighbor` and `_distance`.

    The options are `on`, `max_distance`, `exclude_self` and those of `vector_search`. If k is None,
    it gives every pair within `max_distance`.
    """
    return relation(
        Call(
            "knn_join",
            queries=rows("queries", queries),
            query_column=query_col,
            **searched("other", other, {"metric": metric, **options}, queries),
            column=vector_col,
            k=k,
        )
    )


def text_search(
    df: DataFrame, text_col: str | Iterable[str], text: str, k: int, **options: SearchOption
) -> DataFrame:
    """The k rows that best match the text by BM25, best first, with their `_score`.

    `text_col` may be a list of columns, or name them with weights, as in `"title^2, body"`. The
    options are those of the SQL function. `filter` keeps the scores of all rows, and a `where` on
    `df` scores by the rows that it leaves.
    """
    return relation(
        Call(
            "text_search",
            **searched("df", df, options),
            column=column_list(text_col),
            text=text,
            k=k,
        )
    )


def hybrid_search(
    df: DataFrame,
    vector_col: str,
    vector: Vector,
    text_col: str | Iterable[str],
    text: str,
    k: int,
    **options: SearchOption,
) -> DataFrame:
    """The k rows that best match the vector and the text, best first, with their `_score`.

    The options are `metric`, `ef`, `recall`, `nprobes`, `exact`, `candidates`, `fusion`, `alpha`,
    `with_ranks` and `text_search`'s.
    """
    return relation(
        Call(
            "hybrid_search",
            **searched("df", df, options),
            vector_column=vector_col,
            vector=numbers("vector", vector),
            text_column=column_list(text_col),
            text=text,
            k=k,
        )
    )


def text_join(
    queries: DataFrame,
    other: DataFrame,
    query_col: str,
    text_cols: str | Iterable[str],
    k: int,
    **options: SearchOption,
) -> DataFrame:
    """`text_search` of `other` for each query, as `query`, `neighbor` and `_score`."""
    return relation(
        Call(
            "text_join",
            queries=rows("queries", queries),
            query_column=query_col,
            **searched("other", other, options, queries),
            columns=column_list(text_cols),
            k=k,
        )
    )


def hybrid_join(
    queries: DataFrame,
    other: DataFrame,
    query_vector_col: str,
    query_text_col: str,
    vector_col: str,
    text_cols: str | Iterable[str],
    k: int,
    **options: SearchOption,
) -> DataFrame:
    """`hybrid_search` of `other` for each query, as `query`, `neighbor` and `_score`."""
    return relation(
        Call(
            "hybrid_join",
            queries=rows("queries", queries),
            query_vector=query_vector_col,
            query_text=query_text_col,
            **searched("other", other, options, queries),
            vector_column=vector_col,
            text_columns=column_list(text_cols),
            k=k,
        )
    )
