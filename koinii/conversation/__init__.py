"""Reading a conversation: moves, threads, inboxes, history and news."""
