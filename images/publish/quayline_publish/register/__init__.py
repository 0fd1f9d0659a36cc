"""The report of a release of the register, and the figures in it."""
