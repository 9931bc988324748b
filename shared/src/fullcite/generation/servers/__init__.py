"""Models that run behind a server or another library, and the constraints that each takes."""
