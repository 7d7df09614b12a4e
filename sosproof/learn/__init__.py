"""Clustering and list-decodable regression. Their outputs are estimates, never proofs."""
