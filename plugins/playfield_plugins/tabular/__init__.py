"""What works on any matrix."""
