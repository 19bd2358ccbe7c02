"""Finding and opening files, and the one reader of tables."""
