"""The formats, algorithms and report sections that come with Playfield."""
