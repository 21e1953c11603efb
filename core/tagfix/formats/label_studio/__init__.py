"""Label Studio's JSON and CSV exports."""
