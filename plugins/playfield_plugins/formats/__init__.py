"""Sources: every format that Playfield reads."""
