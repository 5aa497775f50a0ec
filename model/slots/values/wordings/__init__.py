"""How each language words dates and times, as rules that put them into English."""
