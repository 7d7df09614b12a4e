"""Processes, deadlines, files and text: what every search needs and no proof relies on."""
