"""What passes between steps: batches, features, factorizations, results, findings, records and errors."""
