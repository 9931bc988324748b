"""From what a model wrote to prose, claims and markers."""
