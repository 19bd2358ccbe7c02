"""The one way in for tables, as people really save them: CSV and its kin, JSON Lines, Parquet and .xlsx."""
