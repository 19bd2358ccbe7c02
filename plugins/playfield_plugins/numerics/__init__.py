"""Compiled kernels and statistics, as plain functions on arrays. The one package that the others share."""
