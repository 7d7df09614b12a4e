"""Strategies that bound how many points a slab can hold."""
