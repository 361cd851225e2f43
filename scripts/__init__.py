"""Set-up, lint and test tools that the Makefile calls. They use the standard library only."""
