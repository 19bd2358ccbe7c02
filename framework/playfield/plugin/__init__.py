"""What plugins implement and are given, and how they are found, made and told apart."""
