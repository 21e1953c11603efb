"""Where projects are kept: in the user's data folder, tied to their collections by `.tagfix-id`."""
