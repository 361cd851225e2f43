# What the tests and the linters need beyond environment.yml.
name: skep-tools
channels:
  - conda-forge
dependencies:
  - clang-22=22.1
  - clang-tools=22.1
  - python=3.12
  - pip
  - mypy
  - pexpect
  - pytest
  - ruff
