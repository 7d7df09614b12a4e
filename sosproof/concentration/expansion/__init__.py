"""Unfolding the point-set rules into the general ones, as refutations of `PointSet.program`."""
