"""The statements of two vendors' pages, on tables that Spark wrote where the pages have them.

The pages are kept outside the repository, beside the conformance suites.
"""

import os
import re
import subprocess

import pytest

from scripts.cache import CACHE, ROOT
from tests.interop import delta_peers, hdfs, skep
from tests.storage import minio
from tests.storage.proxy import as_oss

STATEMENT = re.compile(
    r"(?:^|> )((?:CREATE EXTERNAL|DESCRIBE|DROP|SELECT|SET|INSERT) (?:[^;•]+?));$", re.MULTILINE
)
ORDERS = (
    "SELECT id AS order_id, id % 3 AS user_id,"
    " elt(CAST(id % 3 + 1 AS INT), 'PAID', 'SHIPPED', 'OPEN') AS order_status,"
    " CAST(id * 70.25 AS DECIMAL(18, 2)) AS total_price,"
    " date_add(DATE '2026-05-31', CAST(id % 4 * 11 AS INT)) AS order_date FROM range(10)"
)
USERS = "SELECT 1L AS user_id, 'first' AS user_name UNION ALL SELECT 2L, 'second'"
UPLOAD = (
    "import sys, pyarrow.fs as fs; fs.copy_files(sys.argv[1], sys.argv[2], destination_filesystem="
    "fs.S3FileSystem(region='us-east-1', endpoint_override=sys.argv[3]))"
)


def statements_of(name, first):
    """Those from the text `first` on."""
    page = ROOT.parent / "shared" / "reference" / name
    if not page.exists():
        pytest.skip(f"{page} is missing")
    text = page.read_text()
    return STATEMENT.findall(text[text.index(first) :])


@pytest.fixture(scope="module")
def spark(cluster):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HADOOP_CONF_DIR", str(cluster.conf))
        with delta_peers.start("spark") as started:
            patch.undo()
            yield started


def test_the_connectors_page_on_hdfs(tmp_path, cluster, spark):
    folder = "/warehouse/tablespace/external/hive/my_delta_table"
    rows = [[str(n), f"uuid{n}", f"rider{n}", f"driver{n}", f"{n}0.5", f"city{n}"] for n in (1, 2)]
    values = ", ".join("({}L, '{}', '{}', '{}', {}D, '{}')".format(*row) for row in rows)
    spark(
        "sql",
        f"CREATE TABLE delta.`hdfs://{folder}` USING DELTA"
        f" AS SELECT * FROM VALUES {values} AS t (ts, uuid, rider, driver, fare, city)",
    )
    statements = statements_of("delta-hive-connector.txt", "CREATE EXTERNAL TABLE deltaTableTest")
    statements = [text for text in dict.fromkeys(statements) if "\nINFO" not in text]
    answers = skep.run(tmp_path, statements, cluster.environment())
    created, described, _, selected, inserted = answers
    assert created.error is None
    cells = [line.split() for line in described.rows]
    assert ["Location:", hdfs.ROOT + folder] in cells
    assert ["path", hdfs.ROOT + folder] in cells
    assert sorted(line.split("\t") for line in selected.rows) == rows
    assert "read-only" in inserted.error


def test_the_external_tables_page_on_oss(tmp_path, lake, spark):
    written = tmp_path / "orders"
    for statement in [
        "CREATE DATABASE ext_delta_db",
        "CREATE DATABASE dim_db",
        f"CREATE TABLE dim_db.users USING DELTA AS {USERS}",
        f"CREATE TABLE ext_delta_db.delta_orders USING DELTA LOCATION '{written.as_uri()}'"
        f" PARTITIONED BY (order_date) AS {ORDERS}",
    ]:
        spark("sql", statement)
    upload = [written, f"{lake.folder}/warehouse/delta_orders"]
    subprocess.run(
        [CACHE / "peers/bin/python", "-c", UPLOAD, *upload, f"http://127.0.0.1:{lake.server.port}"],
        env=os.environ | minio.ENVIRONMENT,
        check=True,
    )
    lake.proxy.rule = as_oss
    lake.rows(f"CREATE DATABASE dim_db; CREATE TABLE dim_db.users AS {USERS}")
    files = lake.keys("warehouse")

    def run(statement):
        endpoint = f"fs.oss.endpoint=http://127.0.0.1:{lake.proxy.port}"
        output = lake.rows(statement.replace("<your-bucket>", lake.folder), endpoint)
        return [line.split("\t") for line in output.splitlines()]

    database, table, describe, drop, *queries = statements_of(
        "delta-external-tables.txt", "CREATE EXTERNAL DATABASE IF"
    )
    run(database)
    run(table)
    assert [cells[1].strip() for cells in run(describe)[:5]] == [
        *("bigint", "bigint", "string", "decimal(18,2)", "date")
    ]
    assert len(queries) == 7
    for query in queries:
        expected = [list(map(str, row)) for row in spark("sql", query)]
        assert expected
        order = list if "ORDER BY" in query else sorted
        assert order(run(query)) == order(expected), query
    run(drop)
    assert lake.keys("warehouse") == files
