"""The report: one HTML file, made from the registry alone, that works offline."""
