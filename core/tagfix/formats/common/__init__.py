"""What all formats build on: their interface, listing folders, and finding the images that a file names."""
