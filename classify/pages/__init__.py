"""A classifier for web pages: their zones, URLs and in-links as features, and a tuned, calibrated learner."""
