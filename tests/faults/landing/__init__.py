"""Landing under faults: a real `dibs land` is stopped at each of its steps while something goes wrong."""
