"""The sizes and norms of a certificate."""
