"""One module for each kind of statement. Each builds its own systems from `statement` alone."""
