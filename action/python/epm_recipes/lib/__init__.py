"""What the recipes share. Nothing here knows about any one experiment."""
