"""The one reading of numbers, which the aligner and the guards share."""
