"""The functions benchmark must time every built-in, or say why it does not."""

from bench.twins import read_twins


def test_every_built_in_is_accounted_for(skep):
    assert read_twins().problems(skep.rows("-e", "SHOW FUNCTIONS").split()) == []


def test_names_are_unique():
    names = [twin.name for twin in read_twins().timed]
    assert len(set(names)) == len(names)
