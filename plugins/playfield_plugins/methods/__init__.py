"""Factorizers: the models of both papers."""
