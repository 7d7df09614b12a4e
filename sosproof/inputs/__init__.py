"""Tables, problem files and SymPy objects to exact statements."""
