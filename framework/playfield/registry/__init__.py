"""The registry: a SQLite database of runs and results, and the folder of files beside it."""
