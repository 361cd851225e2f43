# What fetches and runs Hive 4.1, which needs Java 17.
name: skep-java
channels:
  - conda-forge
dependencies:
  - maven
  - openjdk=17
