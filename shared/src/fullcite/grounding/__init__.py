"""From quotes and claims to exact spans of the sources."""
