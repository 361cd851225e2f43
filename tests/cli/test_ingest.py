"""`skep ingest`, and transactions that a script leaves open."""

import subprocess

import pytest

COLUMNS = "(id INT, name STRING) PARTITIONED BY (day DATE)"
ACID = "STORED AS ORC TBLPROPERTIES ('transactional'='true')"
ALL = "SELECT * FROM t ORDER BY id"
LINES = "1,ash,2024-01-01\n2,\\N,2024-01-01\n3,elm,2024-01-02\n"
ROWS = "1\tash\t2024-01-01\n2\tNULL\t2024-01-01\n3\telm\t2024-01-02\n"


@pytest.fixture(params=[ACID, "STORED AS DELTA"], ids=["acid", "delta"])
def ingest(skep, request):
    skep.rows("-e", f"CREATE TABLE t {COLUMNS} {request.param}")
    return lambda *arguments, stdin: skep("ingest", "--table", "t", *arguments, stdin=stdin)


def test_commits_by_row_count(skep, ingest):
    result = ingest("--commit-rows", "2", stdin=LINES)
    assert result.stderr == "Committed lines 1 to 2\nCommitted lines 3 to 3\n"
    assert skep.rows("-e", ALL) == ROWS


def test_reads_json(skep, ingest):
    lines = (
        '{"id": 1, "name": "ash", "day": "2024-01-01"}\n{"ID": 2, "day": "2024-01-01"}\n'
        '{"day": "2024-01-02", "id": 3, "name": "elm"}'
    )
    assert ingest("--format", "json", stdin=lines).returncode == 0
    assert skep.rows("-e", ALL) == ROWS


def test_reads_lines_as_people_save_them(skep, ingest):
    lines = "\ufeffID\tNAME\tDAY\n" + LINES.replace(",", "\t").replace("\n", "\r\n\r\n")
    assert ingest("--header", "--delimiter", "\\t", stdin=lines).returncode == 0
    assert skep.rows("-e", ALL) == ROWS


def test_commits_by_time_while_the_input_stays_open(skep, ingest):
    arguments = [skep.program, "ingest", "--table", "t", "--commit-seconds", "0.05"]
    with subprocess.Popen(
        arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        process.stdin.write(LINES + "4,unfinished")
        process.stdin.flush()
        assert process.stderr.readline() == "Committed lines 1 to 3\n"
        assert skep.rows("-e", ALL) == ROWS
        process.kill()


def test_input_that_is_sent_again_is_taken_once(skep, ingest):
    first_two = "".join(LINES.splitlines(keepends=True)[:2])
    assert ingest("--writer-id", "w", "--commit-rows", "1", stdin=first_two).returncode == 0
    for _ in range(2):
        assert ingest("--writer-id", "w", stdin=LINES).returncode == 0
        assert skep.rows("-e", ALL) == ROWS
    assert "The input has 2 lines" in ingest("--writer-id", "w", stdin=first_two).stderr
    assert ingest("--writer-id", "other", stdin=LINES).returncode == 0
    assert skep.rows("-e", "SELECT count(*) FROM t") == "6\n"


def test_a_line_that_was_cut_short_waits_for_the_replay(skep, ingest):
    assert "Line 3 has no line feed" in ingest("--writer-id", "w", stdin=LINES[:-2]).stderr
    assert ingest("--writer-id", "w", stdin=LINES).returncode == 0
    assert skep.rows("-e", ALL) == ROWS


def test_two_replays_at_once_add_each_line_once(skep, ingest):
    lines = "".join(f"{n},x,2024-01-01\n" for n in range(60))
    arguments = [skep.program, "ingest", "-S", "--table", "t", "--writer-id", "w", "--commit-rows"]
    processes = [
        subprocess.Popen([*arguments, rows], stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        for rows in ("7", "11")
    ]
    for process in processes:
        process.stdin.write(lines.encode())
        process.stdin.flush()
    for process in processes:
        error = process.communicate()[1]
        assert process.returncode == 0 or b"is in use elsewhere" in error
    assert ingest("--writer-id", "w", stdin=lines).returncode == 0
    assert skep.rows("-e", "SELECT count(*), count(DISTINCT id) FROM t") == "60\t60\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x4,oak,2024-01-02", "x4"),
        ("4,oak,02/01/2024", "02/01/2024"),
        ("4,oak, red,2024-01-02", "follows it"),
        ("4;oak;2024-01-02", "delimiter"),
    ],
)
def test_a_bad_line_stops_its_batch_only(skep, ingest, line, cause):
    result = ingest("--commit-rows", "3", stdin=f"{LINES}5,fir,2024-01-02\n{line}\n")
    assert result.returncode == 1
    assert cause in result.stderr
    assert "input lines 4 to 5" in result.stderr
    assert skep.rows("-e", ALL) == ROWS


def test_refuses_a_plain_table(skep):
    skep.rows("-e", "CREATE TABLE t (id INT)")
    assert "needs an ACID or Delta table" in skep("ingest", "--table", "t", stdin="1\n").stderr


@pytest.mark.parametrize("rest", ["", "SOURCE missing.sql; COMMIT", "SELEC 1; COMMIT"])
def test_a_script_commits_no_part_of_a_transaction(skep, rest):
    skep.rows("-e", f"CREATE TABLE t (id INT) {ACID}")
    result = skep("--force", "-e", f"BEGIN; INSERT INTO t VALUES (1); {rest}")
    assert result.returncode == 1
    assert "rolled back" in result.stderr
    assert skep.rows("-e", ALL) == ""
