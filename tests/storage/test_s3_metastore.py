"""A multi-insert into S3 that is killed between its calls to a metastore."""

import pytest

from tests.servers import relay, serve
from tests.storage import minio

ADD = b"add_partitions_req"
INSERT = "FROM (SELECT 2 AS a) s INSERT OVERWRITE TABLE t SELECT a INSERT INTO u SELECT a, 1"
BOTH = "SELECT 't', a FROM t UNION ALL SELECT 'u', a FROM u ORDER BY 1"


@pytest.mark.parametrize(
    ("calls", "rows"),
    [([], "t\t2\nu\t2\n"), ([b"skep_swap_table"] * 2, "t\t1\n"), ([ADD], "t\t2\nu\t2\n")],
)
def test_both_tables_stand_or_fall(lake, tmp_path, calls, rows):
    s3 = dict(pair.split("=", 1) for pair in minio.settings(lake.proxy.port))
    server = serve.start(tmp_path, "--root", lake.root, settings=s3, environment=minio.ENVIRONMENT)
    with server as started, relay.start(started.metastore_port) as way:
        settings = [
            f"hive.metastore.uris=thrift://127.0.0.1:{way.port}",
            "skep.metastore.recovery.wait=1ms",
            "fs.skep.commit.patience=100ms",
        ]
        lake.rows(
            f"CREATE TABLE t LOCATION '{lake.root}/t' AS SELECT 1 AS a;"
            f"CREATE TABLE u (a INT) PARTITIONED BY (p INT) LOCATION '{lake.root}/u'",
            *settings,
        )
        if calls:
            running = []

            def start():
                running.append(lake.start(INSERT, *settings))

            with way.holding(*calls, after=start, then_drop=True):
                running[0].kill()
                running[0].communicate()
        else:
            lake.rows(INSERT, *settings)
        assert lake.rows(BOTH, *settings) == rows
        lake.rows("INSERT INTO t VALUES (3); INSERT INTO u VALUES (3, 1)", *settings)
        files = [key for key in lake.keys("") if ".skep" not in key and not key.endswith("/")]
        assert len(files) == rows.count("\n") + 2
