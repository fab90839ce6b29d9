"""Stream rows from files, and write results without losing earlier ones."""
