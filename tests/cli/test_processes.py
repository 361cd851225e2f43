"""Plain tables and spill folders, when processes overlap or are killed or have few resources."""

import resource
import subprocess

import pytest


def numbers(count: int) -> str:
    return f"(SELECT posexplode(split(space({count - 1}), ' ')) AS (i, s)) numbers"


def start(skep, script: str) -> subprocess.Popen[str]:
    pipe = subprocess.PIPE
    return subprocess.Popen([skep.program, "-S", "-e", script], stdout=pipe, stderr=pipe, text=True)


def test_a_query_sees_all_of_an_overwrite_or_none(skep):
    def overwrite(version: int) -> str:
        return f"INSERT OVERWRITE TABLE t SELECT {version}, i FROM {numbers(30)};"

    skep.rows("-e", f"CREATE TABLE t (version INT) PARTITIONED BY (p INT); {overwrite(0)}")
    query = "SELECT count(*), count(DISTINCT version) FROM t;"
    answers = []
    with start(skep, "".join(map(overwrite, range(1, 40)))) as writer:
        while writer.poll() is None:
            answers += skep.rows("-e", query * 50).splitlines()
        assert writer.communicate() == ("", "")
    assert set(answers) == {"30\t1"}


def test_a_file_that_is_replaced_after_listing_fails_the_query(skep):
    overwrite = f"INSERT OVERWRITE TABLE t SELECT space(500), i % 40 FROM {numbers(80_000)}"
    skep.rows("-e", f"CREATE TABLE t (s STRING) PARTITIONED BY (p INT); {overwrite}")
    with start(skep, "SET skep.threads=1; SELECT * FROM t") as reader:
        # It has listed the files, and now waits for its rows to be taken.
        assert reader.stdout.readline()
        # The second may give a new file the inode of a listed one.
        skep.rows("-e", f"{overwrite}; {overwrite}")
        _, error = reader.communicate()
    assert reader.returncode == 1
    assert "The file was replaced while the query ran" in error


def test_the_spill_folder_of_a_killed_process_is_removed(skep, tmp_path, monkeypatch):
    parent = tmp_path / "spill"
    parent.mkdir()
    monkeypatch.setenv("TMPDIR", str(parent))
    endless = skep.endless_query()
    other_query = ("-e", "SELECT count(*) FROM numbers")
    with start(skep, f"SET skep.threads=1; SELECT max(n) FROM numbers; {endless}") as victim:
        try:
            assert victim.stdout.readline()
            [folder] = parent.iterdir()
            (folder / "rows").write_text("spilled")
            skep.rows(*other_query)
            assert (folder / "rows").exists()
        finally:
            victim.kill()
    skep.rows(*other_query)
    assert list(parent.iterdir()) == []


@pytest.mark.parametrize("storage", ["TEXTFILE", "ORC", "PARQUET"])
def test_many_partitions_need_few_open_files(skep, storage):
    script = (
        "SET skep.memory.limit=64m; SET skep.threads=2;"
        f"CREATE TABLE t (i INT, s STRING) PARTITIONED BY (p INT) STORED AS {storage};"
        f"INSERT INTO t SELECT i, rpad(i, 100, '.'), i % 200 FROM {numbers(100_000)};"
        "SELECT count(*), sum(a.i) FROM t a JOIN t b ON a.s = b.s AND a.i % 200 = b.p"
    )
    result = subprocess.run(
        [skep.program, "-S", "-e", script],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.stderr, result.returncode) == ("", 0)
    assert result.stdout == f"100000\t{sum(range(100_000))}\n"
