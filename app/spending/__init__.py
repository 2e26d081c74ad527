"""What runs cost, and the budgets that limit it."""
