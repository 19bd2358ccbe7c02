"""What happened: the samples and events that count, and whose they are."""
