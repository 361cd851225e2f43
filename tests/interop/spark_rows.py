"""Prints the rows of each SQL query among its arguments, as one line of JSON objects in an array.

It runs in the environment that has PySpark.
"""

import sys
import tempfile

from pyspark.sql import SparkSession


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "spark.master": "local[1]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "spark.local.dir": folder,
            "spark.log.level": "ERROR",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.warehouse.dir": folder,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        spark = SparkSession.Builder().config(map=settings).getOrCreate()
        options = (
            "map('ignoreNullFields', 'false', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"
        )
        for query in sys.argv[1:]:
            rows = spark.sql(f"SELECT to_json(struct(*), {options}) FROM ({query})").collect()
            print(f"[{','.join(row[0] for row in rows)}]")
        spark.stop()


if __name__ == "__main__":
    main()
