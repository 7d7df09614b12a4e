"""From sum-of-squares programs through numerical solvers to exact squares."""
