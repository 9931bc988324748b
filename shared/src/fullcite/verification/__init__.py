"""Whether the evidence supports the claim."""
