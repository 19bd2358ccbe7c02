"""Doing a study: its plugins are lined up, then each step is reused or computed, and recorded."""
