from results import column, plan_of, tuples


def test_call_and_merge(spark, name):
    spark.sql(f"CREATE TABLE {name} (id BIGINT, note STRING) USING benostream")
    spark.sql(f"INSERT INTO {name} VALUES (1, 'old'), (2, 'gone'), (3, 'kept')")
    spark.sql(f"CALL benostream.system.set_primary_key('{name}', 'id')")
    changes = spark.createDataFrame([(1, "new"), (2, None), (4, "added")], "id LONG, note STRING")
    changes.createOrReplaceTempView("changes")
    spark.sql(
        f"""MERGE INTO {name} t USING changes c ON t.id = c.id
        WHEN MATCHED AND c.note IS NULL THEN DELETE
        WHEN MATCHED THEN UPDATE SET *
        WHEN NOT MATCHED THEN INSERT *"""
    )
    assert tuples(spark.table(name).orderBy("id")) == [(1, "new"), (3, "kept"), (4, "added")]
    listed = spark.sql("CALL benostream.system.show_indexes(table => :t)", args={"t": name})
    assert column(listed, "algorithm") == ["bitmap"]


def test_call_runs_once(spark, name):
    spark.range(5).writeTo(name).create()
    spark.sql(f"CREATE INDEX by_id ON {name} USING bitmap (id)")
    dropped = spark.sql(f"CALL benostream.system.drop_index('{name}', 'id')")
    spark.sql(f"CALL benostream.system.restore_index('{name}', 'by_id')")
    assert column(dropped, "name") == ["by_id"]
    assert column(spark.table(f"{name}.indexes"), "state") == ["ACTIVE"]


def test_search_in_sql_uses_the_index(spark, docs, vectors):
    vector = ", ".join(f"{number}d" for number in vectors[42].tolist())
    found = spark.sql(
        "SELECT id FROM benostream.default.docs"
        f" ORDER BY cosine_distance(embedding, array({vector})) LIMIT 1"
    )
    assert column(found, "id") == [42]
    assert "index=embedding_hnsw" in plan_of(found)


def test_table_by_path(spark, tmp_path):
    spark.range(3).write.format("benostream").save(str(tmp_path / "t"))
    assert sorted(column(spark.read.format("benostream").load(str(tmp_path / "t")), "id")) == [
        0,
        1,
        2,
    ]
