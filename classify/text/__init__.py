"""Text as hashed terms."""
