"""The schema. A row that a transaction reads has the attributes of its table's class."""
