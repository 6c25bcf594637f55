"""What the commands print, and the files that they leave."""
