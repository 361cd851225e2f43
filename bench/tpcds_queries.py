"""The texts of the TPC-DS queries."""

import re

from bench import cache


def read_query(number: int) -> str:
    return (cache.TPCDS_QUERIES / f"{number:02}.sql").read_text().strip().rstrip(";")


def to_hiveql(query: str) -> str:
    query = re.sub(r'"([^"]+)"', r"`\1`", query)
    return re.sub(r"(d_date \+) (\d+)\b", r"\1 INTERVAL \2 DAY", query)
