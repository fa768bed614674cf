"""Terminal tables, HTML and plots."""
