"""The majorant method: one optimised polynomial for each group of points of similar length."""
