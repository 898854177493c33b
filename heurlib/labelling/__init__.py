"""Labelling jobs: from several people's labels of the same items to the labels, and their skill."""
