"""The page on which a reader goes from a marker to the original words."""
