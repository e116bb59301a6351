"""What a fill is: its element, its value, its view and what is selected of it."""
