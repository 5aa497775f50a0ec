"""From one state to the next. `apply.apply` is the only way in."""
