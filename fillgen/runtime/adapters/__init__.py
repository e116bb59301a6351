"""One module for each framework. Its `why_not` judges a type, and its `fill` reads an array and launches."""
