"""The data that moves between the stages."""
