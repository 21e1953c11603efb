"""Co-Labeling (Li, Duan, Tsang and Xu, 2012): tags from a few examples, from albums, or from none."""
