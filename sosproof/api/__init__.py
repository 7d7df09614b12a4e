"""The Python verbs: one module each, shared by the command line."""
