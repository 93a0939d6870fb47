"""From data to validated models."""
