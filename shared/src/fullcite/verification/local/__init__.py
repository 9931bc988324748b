"""FullCite's own checker: an adapter and three heads over a hub encoder."""
