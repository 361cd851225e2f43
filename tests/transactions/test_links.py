"""Symbolic links do not hide that two tables share a folder, nor lead a DROP out of its table."""

import pytest

from .client import Client, FailedError


@pytest.fixture(autouse=True)
def _local(monkeypatch):
    monkeypatch.delenv("SKEP_TEST_STORAGE", raising=False)


@pytest.fixture
def client(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "warehouse").symlink_to("real")
    with Client(tmp_path / "warehouse") as client:
        client.run("CREATE TABLE t AS SELECT 1 AS n")
        yield client


@pytest.mark.parametrize(("target", "other"), [("t", "u"), ("u", "t")])
def test_a_folder_is_shared_under_another_path(client, tmp_path, target, other):
    client.run(f"CREATE TABLE u (n INT) LOCATION '{tmp_path}/real/t'")
    with pytest.raises(FailedError, match=f"files of the table default.{other}"):
        client.run(f"TRUNCATE TABLE {target}")
    assert client.run(f"DROP TABLE {target}", f"SELECT n FROM {other}") == [(1,)]


def test_a_partition_behind_a_link_is_kept(client, tmp_path):
    (tmp_path / "far/q=1").mkdir(parents=True)
    (tmp_path / "far/q=1/rows").write_text("2\n")
    client.run("CREATE TABLE u (n INT) PARTITIONED BY (p INT, q INT)")
    (tmp_path / "real/u/p=1").symlink_to(tmp_path / "far")
    client.run("ALTER TABLE u ADD PARTITION (p=1, q=1)", "ALTER TABLE u DROP PARTITION (p=1, q=1)")
    assert (tmp_path / "far/q=1/rows").exists()


def test_a_relative_link_is_not_moved_to_where_it_leads_nowhere(client, tmp_path):
    (tmp_path / "real/t").rename(tmp_path / "far")
    (tmp_path / "real/t").symlink_to("../far")
    with pytest.raises(FailedError, match="relative link"):
        client.run("CREATE DATABASE d", "ALTER TABLE t RENAME TO d.t")
    assert client.run("SELECT n FROM t") == [(1,)]


@pytest.mark.parametrize(
    ("leads_to", "location"),
    [("real/t", "link"), ("real", "link/t"), ("real/t/below", "link"), ("warehouse/t", "link")],
)
def test_a_table_behind_a_link_of_its_own_keeps_its_rows(client, tmp_path, leads_to, location):
    (tmp_path / "real/t/below").mkdir()
    (tmp_path / "real/t/below/rows").write_text("2\n")
    (tmp_path / "link").symlink_to(leads_to)
    client.run(f"CREATE EXTERNAL TABLE u (n INT) LOCATION '{tmp_path}/{location}'")
    rows = client.run("SELECT n FROM u ORDER BY n")
    assert (2,) in rows
    with pytest.raises(FailedError, match=r"files of the table default\.u"):
        client.run("INSERT OVERWRITE TABLE t VALUES (3)")
    assert client.run("DROP TABLE t", "SELECT n FROM u ORDER BY n") == rows


def test_a_link_to_another_folder_hinders_nothing(client, tmp_path):
    (tmp_path / "real/t2").mkdir()
    (tmp_path / "link").symlink_to("real/t2")
    client.run(f"CREATE EXTERNAL TABLE u (n INT) LOCATION '{tmp_path}/link'")
    client.run("INSERT OVERWRITE TABLE t VALUES (3)", "INSERT OVERWRITE TABLE u VALUES (4)")
    client.run("DROP TABLE t")
    assert not (tmp_path / "real/t").exists()
