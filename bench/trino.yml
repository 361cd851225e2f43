# Trino, whose Java also runs Spark, and Maven to fetch Spark's Delta jars.
name: skep-trino
channels:
  - conda-forge
dependencies:
  - trino-server=434
  - maven=3
