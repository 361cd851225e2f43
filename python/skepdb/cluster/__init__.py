"""Runs the stages of Skep's plans on Spark. Skep starts it itself; see docs/cluster.md."""
