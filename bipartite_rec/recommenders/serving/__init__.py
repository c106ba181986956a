"""What a list takes beyond scores: its candidates, its variety, its reasons and its table."""
