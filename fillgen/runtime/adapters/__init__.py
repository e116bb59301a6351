"""One module for each framework. `why_not` judges a type, `fill` takes one array and `fill_many` a tuple."""
