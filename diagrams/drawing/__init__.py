"""From a description to a picture, and from a picture to each format."""
