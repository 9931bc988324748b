"""Which sources may be cited, and how much of them the model is shown."""
