"""One module for each framework. `why_not` judges a type, and `fill` takes one array or a tuple of them."""
